// A clock's times in a zone of the reader's choice. Times are Unix seconds.

const HOUR = 3600;
const DAY = 24 * HOUR;
const MAX_DAYS = 400; // A longer axis has a tick at its start only.
const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

class Clock {
  // The zone "" is for times that have none. They are given as if in UTC.
  constructor(zone) {
    this.zone = zone;
    this.format = new Intl.DateTimeFormat("en-US", {
      timeZone: zone || "UTC", hourCycle: "h23", weekday: "short",
      year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit",
    });
  }

  // A browser's list of zones may be older than the sender's.
  static knows(zone) {
    try {
      return Boolean(new Clock(zone).zone);
    } catch {
      return false;
    }
  }

  wall(time) {
    const parts = this.format.formatToParts(time * 1000).map(({ type, value }) => [type, value]);
    const { weekday, year, month, day, hour, minute } = Object.fromEntries(parts);
    const date = `${weekday} ${year}-${month}-${day}`;
    return { date, day: `${weekday} ${+day}`, time: `${hour}:${minute}`, hour: +hour, minute: +minute };
  }

  // Such as "Wed 2027-03-10 16:15-17:00".
  stretch(start, end) {
    const [first, last] = [this.wall(start), this.wall(end)];
    return `${first.date} ${first.time}${first.date === last.date ? "-" : ` to ${last.date} `}${last.time}`;
  }

  // Round hours within a day or so, and midnights beyond.
  ticks(start, end) {
    if (end - start > MAX_DAYS * DAY) return [[start, this.wall(start).date]];
    const every = end - start <= 12 * HOUR ? 1 : end - start <= 1.5 * DAY ? 3 : 24;
    const ticks = [];
    for (let time = Math.ceil(start / 60) * 60; time < end; ) {
      const wall = this.wall(time);
      if (!wall.minute && wall.hour % every === 0) ticks.push([time, wall.hour ? wall.time : wall.day]);
      time += HOUR - wall.minute * 60;
    }
    return ticks;
  }
}
