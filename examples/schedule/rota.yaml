# Four weeks of three shifts for twelve people, across the clock change of 28 March.
# There are 140 places to fill, so someone must take 12, and nobody needs to take more.
zone: Europe/London
window: {from: 2027-03-08, to: 2027-04-05}
minimize: load
people:
  ann: &nurse {zone: Europe/London, rest: 11h, daily_cap: 1, weekly_cap: 32h}
  bob: *nurse
  cy: *nurse
  dee: {<<: *nurse, busy: 2027-03-15/2027-03-21}
  eve: *nurse
  fay: *nurse
  gus: {<<: *nurse, busy: 2027-03-26/2027-03-29}
  hal: *nurse
  ida: {<<: *nurse, weekly_cap: 24h}
  jo: {<<: *nurse, hours: 06:00-22:00}
  kit: *nurse
  lee: *nurse
meetings:
  - name: early
    start: 2027-03-08 06:00
    end: 14:00
    repeat: &daily {every: day, times: 28, rotate: true}
    one_of: {count: 2, from: &all [ann, bob, cy, dee, eve, fay, gus, hal, ida, jo, kit, lee]}
  - name: late
    start: 2027-03-08 14:00
    end: 22:00
    repeat: *daily
    one_of: {count: 2, from: *all}
  - name: night
    start: 2027-03-08 22:00
    end: 06:00
    repeat: *daily
    one_of: *all
