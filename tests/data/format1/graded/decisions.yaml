review_max: 3
review_default: 3
late:
  deadline: 2026-10-05 23:59
  time_zone: Europe/Warsaw
  penalty: 25%
students:
  5502:
    review: 2
    comment: Zażółć gęślą jaźń.
  5503:
    late_days: 1
  5504:
    decision: zero
    review: 1
  Ełk, Żaneta:
    score: 2.5
