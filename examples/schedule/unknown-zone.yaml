# Underdetermined: the contractor's busy time has no offset, and nobody has said where they are.
window: {from: 2027-01-04T00:00:00Z, to: 2027-01-09T00:00:00Z}
people:
  berlin: {zone: Europe/Berlin, hours: Mon-Fri 09:00-17:00}
  contractor: {busy: [2027-01-04T09:00/2027-01-04T12:00]}
meetings:
  - name: handover
    duration: 1h
    attendees: [berlin, contractor]
