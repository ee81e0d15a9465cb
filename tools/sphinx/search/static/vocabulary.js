// The stop words and synonyms of the search. Inflections are unnecessary: both sides are stemmed.
const SEARCH_VOCABULARY = {
  stopWords: `a about am an and any are as at be been being but by can cannot cant could did didnt
    do does doesnt doing dont for from get gets getting got had has have how i if im in into is isnt
    it its just me my of on or our please should so some than that the their them then there these
    they this those to up us versus vs want was we were what whats when where which who why will
    with would you your`.split(/\s+/),

  // Words that frame a question: they count in a phrase, and little alone.
  weakWords: `actually affect after all also always anyone avoid best between come correct deal
    define definition example explain extra find fix give go handle happen help include instead keep
    know like look make much need no not only out possible problem put really represent run same
    say see seem show simply someone something still tell thing too try understand use very way
    work`.split(/\s+/),

  // Technical terms that the stemmer would merge with an unrelated word, such as "separate".
  unstemmedWords: ["separation", "marginal", "generalized", "conditional", "proportional"],

  // Each line is a set of interchangeable words or phrases. None names a page.
  synonyms: `
    category, level, group
    categorical, factor, qualitative, nominal
    missing, dropped, omitted, vanished, disappeared, left out
    missing value, na, nan, blank
    remove, delete, drop, exclude
    baseline, reference, base
    dummy, indicator, one hot
    coding, encoding
    outcome, response, dependent variable
    predictor, independent variable, explanatory variable, regressor, feature
    covariate, continuous, numeric
    coefficient, beta, estimate, parameter
    intercept, constant
    output, table, result
    adjust, control, account
    adjusted mean, emmeans, lsmeans, estimated marginal mean, least squares mean
    effects coding, sum coding, deviation coding, sum to zero, contr sum
    merge, combine, collapse, pool, lump
    interaction, moderation, moderator, effect modification
    pairwise, post hoc, multiple comparison, every pair, all pairs
    unequal variance, heteroscedasticity, unequal spread, homogeneity of variance
    multicollinearity, collinearity, correlated predictor
    binary, dichotomous, yes no
    logistic, logit
    ordinal, ordered, likert, rating, ranked
    multinomial, unordered, polytomous, multiclass
    contingency table, crosstab, cross tabulation, two way table
    risk ratio, relative risk
    probability, chance, risk
    proportion, percentage, percent
    classification table, confusion matrix
    mixed model, multilevel, random effect, hierarchical
    cluster, nested within, panel
    repeated measures, longitudinal, within subject
    paired, matched, before after
    agreement, reliability
    robust, sandwich, huber white
    least squares, ols, linear regression
    loglinear, log linear
    huge, large, big, enormous, high
    many, lot, excess
    small, tiny, low, few
    larger, bigger, greater, higher, more
    increase, rise, grow
    flip, reverse, opposite
    change, switch
    differ, disagree, mismatch
    equal, no difference, identical
    violate, fail
    typo, misspelt, spelling, spelt
    whitespace, space
    label, name
    singular, rank deficient, aliased, perfect multicollinearity
    proportional odds, parallel lines assumption, parallel regression
    complete cases, listwise deletion
    polynomial, contr poly
    fitted value, prediction
    average, mean, typical
    wrong, incorrect, bad
    interpret, read, meaning
    choose, choice, select, pick, decide
    check, diagnostic, assumption, assume
    plot, graph, chart, figure, draw, visualize
    report, write up, paper, publication
    import, load, read
    excel, xlsx, spreadsheet
    row, observation, case
    people, subject, participant, respondent
    sex, gender
    curve, nonlinear, quadratic, bend
    install, setup
    term, semester
    anova, analysis of variance
    ci, confidence interval, interval, error bar
    se, standard error
    sd, standard deviation
    df, degrees of freedom
    glm, generalized linear model
    gee, generalized estimating equations
    irls, iteratively reweighted least squares
    vif, variance inflation factor
    icc, intraclass correlation
    iia, independence of irrelevant alternatives
    ame, average marginal effect
    lpm, linear probability model
    lrt, likelihood ratio test
    mle, maximum likelihood
    cmh, cochran mantel haenszel
    fdr, false discovery rate
    ovb, omitted variable bias
    irr, rate ratio
    dag, causal diagram`
    .trim()
    .split("\n")
    .map((line) => line.split(",")),
};
