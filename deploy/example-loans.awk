# Prints a synthetic table of loans: awk -v rows=5000 -v seed=1 -f example-loans.awk
# No real person is in it. Its own generator gives the same table in every awk.

function uniform() {
  state = state * 48271 % 2147483647
  return state / 2147483647
}

function normal(    radius) {
  radius = sqrt(-2 * log(uniform()))
  return radius * cos(6.283185307 * uniform())
}

function within(value, low, high) { return value < low ? low : value > high ? high : value }

function pick(words,    list, count) {
  count = split(words, list, " ")
  return list[1 + int(uniform() * count)]
}

BEGIN {
  state = 1000003 * seed
  print "loan_id,age,income,credit_score,debt_ratio,years_employed,home,purpose,defaulted"
  for (row = 1; row <= rows; row++) {
    age = 21 + int(50 * uniform())
    income = 100 * int(520 * exp(0.4 * normal()))
    score = int(within(680 + 70 * normal(), 400, 850))
    debt = within(0.33 + 0.14 * normal(), 0.02, 0.9)
    years = int((age - 20) * uniform() * uniform())
    home = pick("rent rent mortgage mortgage own")
    purpose = pick("car car education renovation business")

    # Debt decides it for those with a weak record; the rest default when they are stretched.
    if (score < 640) {
      risk = 0.6 + 11 * (debt - 0.33) - 0.015 * (score - 600) - 0.08 * years + (home == "rent")
    } else {
      risk = -2.6 - 2.5 * log(income / 52000) - 0.01 * (score - 700) + 1.8 * (purpose == "business")
    }
    defaulted = uniform() < 1 / (1 + exp(-risk)) ? "yes" : "no"

    if (uniform() < 0.04) income = ""
    if (uniform() < 0.08) years = ""
    printf "L%d-%05d,%d,%s,%d,%.2f,%s,%s,%s,%s\n", seed, row, age, income, score, debt, years, home,
      purpose, defaulted
  }
}
