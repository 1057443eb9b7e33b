# A two-hour review must go into a day that has no such gap. Moving one meeting is enough.
zone: Europe/Berlin
window: {from: 2027-01-04, to: 2027-01-04}
minimize: moves
people:
  ann: {zone: Europe/Berlin, hours: 09:00-16:00}
  bob: {zone: Europe/Berlin, hours: 09:00-17:00}
meetings:
  - {name: standup, duration: 30m, attendees: [ann, bob], currently: 2027-01-04 09:00}
  - {name: hiring, duration: 1h, attendees: ann, currently: 2027-01-04 10:30}
  - {name: budget, duration: 1h, attendees: bob, currently: 2027-01-04 12:00}
  - {name: design, duration: 1h, attendees: [ann, bob], currently: 2027-01-04 14:00}
  - {name: review, duration: 2h, attendees: [ann, bob]}
