format: jb-book
root: index
parts:
  - caption: What is drift?
    numbered: 1
    chapters:
      - file: primer
  - caption: How large is it?
    numbered: 1
    chapters:
      - file: measuring
      - file: salaries
      - file: london
      - file: gas
  - caption: Is it real?
    numbered: 1
    chapters:
      - file: five-shifts
      - file: detectors
      - file: benchmark
      - file: adaptive-level
      - file: model-quality
      - file: trusted-test
      - file: text
      - file: own-past
      - file: every-week
      - file: classics
      - file: watching
  - caption: Does it hurt?
    numbered: 1
    chapters:
      - file: harm
      - file: why-worse
  - caption: What to do?
    numbered: 1
    chapters:
      - file: without-labels
      - file: few-labels
      - file: six-weeks
      - file: retraining
  - caption: Your data
    numbered: 1
    chapters:
      - file: your-data
      - file: incident
      - file: field-guide
  - caption: Reference
    chapters:
      - file: scorecard
      - file: speed
      - file: commands
      - file: files
      - file: api
      - file: stored
      - file: data
      - file: teaching
      - file: extending
      - file: glossary
      - file: bibliography
