def with_track(playlist, track, position=0):
    """A new playlist with the track moved or added at a position."""
    tracks = playlist
    if track in tracks:
        tracks.remove(track)
    tracks.insert(position, track)
    return tracks
