format: jb-book
root: chapters/welcome
parts:
  - caption: Categorical predictors
    chapters:
      - file: chapters/01-model-fit
      - file: chapters/02-dummy-variables
      - file: chapters/03-estimability
      - file: chapters/04-anova-as-regression
      - file: chapters/05-restricted-models
      - file: chapters/06-coding-schemes
      - file: chapters/07-omitted-variables
  - caption: Contrasts and interactions
    chapters:
      - file: chapters/08-planned-contrasts
      - file: chapters/09-pairwise-comparisons
      - file: chapters/10-interactions
  - caption: Binary outcomes
    chapters:
      - file: chapters/11-contingency-tables
      - file: chapters/12-risks-and-odds
      - file: chapters/13-logistic-regression
      - file: chapters/14-logistic-pitfalls
      - file: chapters/15-marginal-effects
      - file: chapters/16-model-checking
  - caption: Counts and several outcomes
    chapters:
      - file: chapters/17-generalized-linear-models
      - file: chapters/18-counts-and-rates
      - file: chapters/19-log-linear-models
      - file: chapters/20-multinomial
      - file: chapters/21-ordinal
  - caption: Dependent rows and practice
    chapters:
      - file: chapters/22-matched-pairs
      - file: chapters/23-clusters-and-weights
      - file: chapters/24-your-own-data
  - caption: Appendices
    chapters:
      - file: chapters/mathematics
      - file: chapters/lectures
      - file: chapters/bibliography
  - caption: Reference
    chapters:
      - file: chapters/troubleshooting
      - file: chapters/glossary
      - file: chapters/software
      - file: chapters/api
      - file: chapters/datasets
      - file: chapters/speed
  - caption: Teaching and assessment
    chapters:
      - file: chapters/instructors
      - file: chapters/question-bank
      - file: chapters/sample-exam-1
      - file: chapters/sample-exam-2
      - file: chapters/project
      - file: chapters/model-report
