zone: Europe/Berlin
window: {from: 2027-01-04, to: 2027-01-08}
people:
  anna: {zone: Europe/Berlin, hours: Mon-Fri 09:00-17:00, calendars: [berlin.ics], email: berlin@example.com}
  noah: {zone: America/New_York, hours: Mon-Fri 09:00-17:00, busy: [2027-01-04 09:00-11:00]}
meetings:
  - {name: call, duration: 45m, attendees: [anna, noah]}
