# Three interviews in order, each in a free room, with a choice of interviewers.
# Verified: a timetable on Tuesday 2027-01-05, from 11:00 in Berlin.
zone: Europe/Berlin
window: {from: 2027-01-05, to: 2027-01-06}
people:
  candidate: {zone: Europe/Berlin, hours: Mon-Fri 10:00-16:00, buffer: 15m}
  recruiter:
    zone: Europe/Berlin
    hours: Mon-Fri 09:00-12:00, 13:00-17:00
    calendars: [berlin.ics]
    email: berlin@example.com
  backend: {zone: Europe/London, hours: Mon-Fri 09:00-17:00, busy: [2027-01-05T09:00/13:00]}
  frontend: {zone: Europe/Berlin, hours: Mon-Thu 08:00-15:00, daily_cap: 2}
  manager: {zone: America/New_York, hours: Mon-Fri 08:00-16:00, calendars: [new_york.ics]}
rooms:
  small_room: {zone: Europe/Berlin, busy: [2027-01-05T11:30/15:00]}
  large_room: {zone: Europe/Berlin, busy: [2027-01-05T09:00/11:30]}
meetings:
  - name: screen
    duration: 30m
    attendees: [candidate, recruiter]
    room: [small_room, large_room]
  - name: technical
    duration: 90m
    attendees: [candidate]
    one_of: [backend, frontend]
    room: [small_room, large_room]
    after: {meeting: screen, max_gap: 1h}
  - name: closing
    duration: 45m
    attendees: [candidate, manager]
    optional: [recruiter]
    after: {meeting: technical, min_gap: 30m, max_gap: 2h}
