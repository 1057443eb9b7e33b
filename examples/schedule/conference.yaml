# One day in three rooms. Only the hall holds the three large sessions, and Chen joins from
# New York. Every session suits its speakers; only lunch falls after Ben's preferred hours.
zone: Europe/Berlin
window: {from: 2027-05-11 09:00, to: 2027-05-11 18:00}
step: 30m
minimize: inconvenience
people:
  ada: {zone: Europe/Berlin, rest: 30m}
  ben: {zone: Europe/Berlin, preferred: 09:00-12:00}
  chen: {zone: America/New_York, hours: 07:00-18:00, preferred: 09:00-17:00}
  dara: {zone: Europe/Berlin, busy: 2027-05-11 09:00-11:00}
rooms:
  hall: {capacity: 300}
  studio: {capacity: 60}
  lab: {capacity: 24}
meetings:
  - {name: keynote, start: 2027-05-11 09:00, duration: 1h, attendees: ada, size: 250, room: &any [lab, studio, hall]}
  - {name: compilers, duration: 1h, attendees: ben, size: 120, room: *any, after: keynote}
  - {name: testing, duration: 1h, attendees: dara, size: 50, room: *any, after: keynote}
  - {name: workshop, duration: 2h, attendees: [ada, dara], size: 20, room: *any}
  - {name: lunch, duration: 1h, hours: 12:00-14:00, attendees: [ada, ben, dara]}
  - {name: panel, duration: 90m, attendees: [ada, chen], one_of: [ben, dara], size: 200, room: *any}
