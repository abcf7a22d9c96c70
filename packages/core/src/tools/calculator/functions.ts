// The functions that an expression can call.
import { magnitudeOf, toReal, type Value } from './values.ts';

const MAX_FACTORIAL = 3000n;
/** A double holds this many decimal digits reliably. */
export const RELIABLE_DIGITS = 15;
const OF_MATH = [
  ...(['sqrt', 'cbrt', 'exp', 'log10', 'log2'] as const),
  ...(['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh'] as const),
];

interface MathFunction {
  mostArguments: number;
  run(first: Value, ...rest: Value[]): Value;
}

function toWhole(value: Value, rounding: (real: number) => number): Value {
  if (typeof value === 'bigint') return value;
  const rounded = rounding(value);
  return Number.isSafeInteger(rounded) ? BigInt(rounded) : rounded;
}

function factorial(n: Value): bigint {
  if (n < 0 || !Number.isInteger(Number(n))) throw new Error('factorial needs a whole number from 0.');
  if (n > MAX_FACTORIAL) throw new Error(`factorial goes up to ${MAX_FACTORIAL}.`);
  let product = 1n;
  for (let factor = 2n; factor <= n; factor++) product *= factor;
  return product;
}

/** Halves go away from zero, judged on the decimal digits: 1.005 is a little less than that in binary. */
function round(value: Value, digits: Value = 0): Value {
  if (typeof value === 'bigint' && digits >= 0) return value;
  const scale = 10 ** toReal(digits);
  const real = toReal(value);
  const scaled = Number(Math.abs(real * scale).toPrecision(RELIABLE_DIGITS));
  const rounded = (Math.sign(real) * Math.round(scaled)) / scale;
  return digits > 0 ? rounded : toWhole(rounded, Math.round);
}

function logarithm(value: Value, base: Value = Math.E): number {
  if (value <= 0 || base <= 0 || Number(base) === 1) {
    throw new Error('A logarithm needs positive numbers and a base other than 1.');
  }
  return Math.log(toReal(value)) / Math.log(toReal(base));
}

const ofOneArgument = (run: (value: Value) => Value): MathFunction => ({ mostArguments: 1, run });
// Math.min and Math.max take no bigint.
const smallest = (...values: Value[]) => values.find((value) => values.every((other) => value <= other)) ?? 0;
const largest = (...values: Value[]) => values.findLast((value) => values.every((other) => value >= other)) ?? 0;

export const FUNCTIONS = new Map<string, MathFunction>([
  ...OF_MATH.map((name) => [name, ofOneArgument((value) => Math[name](toReal(value)))] as const),
  ['abs', ofOneArgument(magnitudeOf)],
  ['floor', ofOneArgument((value) => toWhole(value, Math.floor))],
  ['ceil', ofOneArgument((value) => toWhole(value, Math.ceil))],
  ['ln', ofOneArgument(logarithm)],
  ['factorial', ofOneArgument(factorial)],
  ['round', { mostArguments: 2, run: round }],
  ['log', { mostArguments: 2, run: logarithm }],
  ['min', { mostArguments: Infinity, run: smallest }],
  ['max', { mostArguments: Infinity, run: largest }],
]);
