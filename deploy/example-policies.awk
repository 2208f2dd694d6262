# Prints a synthetic motor portfolio: awk -v rows=20000 -v seed=1 -f example-policies.awk
# No real person is in it. Its own generator gives the same table in every awk.

function uniform() {
  state = state * 48271 % 2147483647
  return state / 2147483647
}

BEGIN {
  state = 1000003 * seed
  split("city coast hills", regions, " ")
  print "age,power,region,years,claims,cost"
  for (row = 1; row <= rows; row++) {
    age = 18 + int(60 * uniform())
    power = 40 + int(120 * uniform())
    region = regions[1 + int(3 * uniform())]
    years = 0.1 + int(90 * uniform()) / 100
    rate = 0.15 * (age < 25 ? 2.2 : 1) * (region == "city" ? 1.5 : 1)

    claims = cost = 0
    for (time = -log(uniform()); time < rate * years; time -= log(uniform())) {
      claims++
      cost += 1 + int(-600 * (power < 110 ? 1 : 1.6) * log(uniform() * uniform()))
    }
    printf "%d,%d,%s,%.2f,%d,%d\n", age, power, region, years, claims, cost
  }
}
