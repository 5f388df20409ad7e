format: 1
waive: no
comment: Solutions are discussed on Monday.
review_max: 4
review_default: 0
late:
  deadline: 2026-10-05 23:59
  time_zone: Europe/Warsaw
  grace: 15 minutes
  penalty: 10%
students:
  Żaneta Próbna_4101:
    review: 3,5
    comment: "Zażółć gęślą jaźń: see line #3."
  4102:
    waive: yes
    extension: 2026-10-12 12:00
  cezary@example.org:
    decision: accept
    extension: 2 days
  dorota.zip:
    code: 4.25
    late_days: 1
  ewa:
    score: 7.5
