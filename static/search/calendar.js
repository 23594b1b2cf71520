// Twin of daymem/search/calendar.py. A day is a number here: days since 1970.
"use strict";

const ANCHORS = ["year", "shortYear", "yearsBack", "monthsBack", "quartersBack", "weeksBack", "daysBack"];
const SPANS = ["lastDays", "lastWeeks", "lastMonths", "lastYears"];
const WITHIN_YEAR = ["month", "season", "quarter", "half", "yearPart"];
const WITHIN_MONTH = ["day", "part", "weekOfMonth"];
const LEAP_CYCLE = 9;
const DAY_MS = 86400000;

const dayNumber = (iso) => Date.parse(iso) / DAY_MS;
const isoDay = (day) => new Date(day * DAY_MS).toISOString().slice(0, 10);
const yearOf = (day) => new Date(day * DAY_MS).getUTCFullYear();
const monthOf = (day) => new Date(day * DAY_MS).getUTCMonth() + 1;
const weekdayOf = (day) => (new Date(day * DAY_MS).getUTCDay() + 6) % 7;

function hasAny(fields, names) {
  return names.some((name) => name in fields);
}

function monthStart(year, month) {
  return new Date(0).setUTCFullYear(year, month - 1, 1) / DAY_MS;
}

function monthRange(year, month, count = 1) {
  return [monthStart(year, month), monthStart(year, month + count) - 1];
}

function addMonths(day, count) {
  const [first, last] = monthRange(yearOf(day), monthOf(day) + count);
  return Math.min(first + day - monthStart(yearOf(day), monthOf(day)), last);
}

function resolve(fields, today, grammar) {
  const days = resolveFields(fields, today, grammar);
  return days && yearOf(days[0]) >= 1 && yearOf(days[1]) < 9999 ? days : null;
}

function resolveFields(fields, today, grammar) {
  const year = yearOf(today), month = monthOf(today);
  if (hasAny(fields, SPANS)) return recentSpan(fields, today);
  if ("daysBack" in fields) {
    const years = "year" in fields ? year - fields.year : fields.yearsBack ?? 0;
    const day = addMonths(today - fields.daysBack, -12 * years - (fields.monthsBack ?? 0));
    return [day, day];
  }
  if ("weeksBack" in fields) return withinWeek(fields, today - weekdayOf(today) - 7 * fields.weeksBack);
  if ("monthsBack" in fields) return withinMonth(fields, year, month - fields.monthsBack, grammar);
  if ("quartersBack" in fields) return monthRange(year, Math.floor((month - 1) / 3) * 3 + 1 - 3 * fields.quartersBack, 3);
  if (hasAny(fields, ANCHORS)) {
    const implied = "shortYear" in fields ? 2000 + fields.shortYear : year - (fields.yearsBack ?? 0);
    return withinYear(fields, fields.year ?? implied, grammar);
  }
  return latest(fields, today, grammar);
}

function recentSpan(fields, today) {
  const months = (fields.lastMonths ?? 0) + 12 * (fields.lastYears ?? 0);
  const days = (fields.lastDays ?? 0) + 7 * (fields.lastWeeks ?? 0);
  return months || days ? [addMonths(today, -months) - days + 1, today] : null;
}

function latest(fields, today, grammar) {
  for (let back = 0; back < LEAP_CYCLE; back++) {
    let days;
    if (hasAny(fields, WITHIN_YEAR)) days = withinYear(fields, yearOf(today) - back, grammar);
    else if (hasAny(fields, WITHIN_MONTH)) days = withinMonth(fields, yearOf(today), monthOf(today) - back, grammar);
    else if (hasAny(fields, ["weekday", "weekend"])) days = withinWeek(fields, today - weekdayOf(today) - 7 * back);
    else return null;
    if (days && ("past" in fields ? days[1] < today : days[0] <= today)) return days;
  }
  return null;
}

function withinWeek(fields, monday) {
  const first = fields.weekday ?? ("weekend" in fields ? 6 : 1);
  return [monday + first - 1, monday + (fields.weekday ?? 7) - 1];
}

function withinMonth(fields, year, month, grammar) {
  const [start, end] = monthRange(year, month), length = end - start + 1;
  let [first, last] = [1, length];
  if ("day" in fields) first = last = fields.day;
  else if ("part" in fields) [first, last] = grammar.monthParts[fields.part - 1];
  else if ("weekOfMonth" in fields) {
    last = Math.min(7 * fields.weekOfMonth, length);
    first = last - 6;
  }
  return first >= 1 && first <= length ? [start + first - 1, Math.min(start + last - 1, end)] : null;
}

function withinYear(fields, year, grammar) {
  if ("month" in fields) return fields.month >= 1 && fields.month <= 12 ? withinMonth(fields, year, fields.month, grammar) : null;
  if ("season" in fields) return monthRange(year, 3 * fields.season, 3);
  if ("quarter" in fields) return monthRange(year, 3 * fields.quarter - 2, 3);
  if ("half" in fields) return monthRange(year, 6 * fields.half - 5, 6);
  if (hasAny(fields, ["yearPart", "part"])) return monthRange(year, ...grammar.yearParts[(fields.yearPart ?? fields.part) - 1]);
  return monthRange(year, 1, 12);
}
