#!/usr/bin/env bash
# Writes the made-up tables on which the manual's commands run into a folder, by default this one.
# No value in them was ever measured: each table's comment gives the truth that it is drawn from.
set -euo pipefail
mkdir -p "${1:-.}"
cd "${1:-.}"

LC_ALL=C awk '
# The generator of Park and Miller is exact in doubles, so every awk draws the same numbers.
function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
function normal(  radius) { radius = sqrt(-2 * log(uniform())); return radius * cos(turn * uniform()) }

# Blood pressures of 60 patients, read 50 times at each of two visits. The drug lowers the mean
# systolic pressure by 8 and its standard deviation from 12 to 8. Each year of age adds 0.4 at the
# first visit and 0.3 more at the second, counted from 55. Every visit has a level of its own.
function trial(file,  id, drug, age, usual, later, level, spread, i, systolic) {
  print "id,arm,age,visit,systolic,diastolic" >file
  for (id = 1; id <= 60; ++id) {
    drug = id % 2
    age = 35 + int(41 * uniform())
    usual = 145 + 0.4 * (age - 55) + 8 * normal()
    for (later = 0; later <= 1; ++later) {
      level = usual + later * (0.3 * (age - 55) - 8 * drug) + 4 * normal()
      spread = later && drug ? 8 : 12
      for (i = 0; i < 50; ++i) {
        systolic = level + spread * normal()
        printf "%d,%s,%d,%s,%.1f,%.1f\n", id, drug ? "drug" : "control", age,
          later ? "after" : "before", systolic, 30 + 0.4 * systolic + 5 * normal() >file
      }
    }
  }
}

# Life tables of 12 countries from 1983 to 2013, by five years of age. Death rates follow the law of
# Gompertz with more deaths in childhood, and fall by 1% to 2% a year.
function deaths(file,  country, level, fall, year, alive, age, rate, dying) {
  print "country,year,age,rate,deaths" >file
  for (country = 1; country <= 12; ++country) {
    level = 0.2 * normal()
    fall = 0.01 + 0.01 * uniform()
    for (year = 1983; year <= 2013; ++year) {
      level += 0.015 * normal() - fall
      alive = 100000
      for (age = 0; age <= 105; age += 5) {
        rate = exp(level) * ((age == 0 ? 0.003 : 0.0003) + 0.00005 * exp(0.093 * (age + 2.5)))
        dying = age == 105 ? alive : alive * (1 - exp(-5 * rate))
        alive -= dying
        printf "%c,%d,%s,%.6f,%.1f\n", 64 + country, year, age == 105 ? "105+" : age, rate,
          dying >file
      }
    }
  }
}

# Daily rain in years of 12 months of 30 days. The model is wet too often, and its rain is too light
# and has too weak a season. `scale` makes the future wetter.
function rain(file, role, first, last, scale,  year, month, day, winter, wet, amount) {
  for (year = first; year <= last; ++year) {
    for (month = 1; month <= 12; ++month) {
      winter = cos(turn * (month - 1) / 12)
      wet = role == "observed," ? 0.45 + 0.15 * winter : 0.85
      amount = scale * (role == "observed," ? 7 + 3 * winter : 3 + 0.5 * winter)
      for (day = 0; day < 30; ++day) {
        printf "%s%d,%d,%.2f\n", role, year, month,
          uniform() < wet ? -amount * log(uniform()) : 0 >file
      }
    }
  }
}

BEGIN {
  turn = 8 * atan2(1, 1)
  state = 20130
  trial("trial.csv")
  print "id,arm,age\nP,control,70\nQ,drug,70" >"new_patients.csv"
  deaths("deaths.csv")
  print "role,year,month,rain" >"past.csv"
  rain("past.csv", "model,", 1991, 2005, 1)
  rain("past.csv", "observed,", 1991, 2005, 1)
  print "year,month,rain" >"future.csv"
  rain("future.csv", "", 2051, 2060, 1.1)
}'
