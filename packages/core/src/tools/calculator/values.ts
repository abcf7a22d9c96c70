// The calculator's numbers, and its operators.

/** Whole numbers stay exact for as long as the operations allow. */
export type Value = bigint | number;

const MAX_DIGITS = 10_000;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);
/** A decimal digit holds less than this. */
const BITS_PER_DIGIT = 4;

const tooLarge = () =>
  new Error(`A number is too large: the limit is ${MAX_DIGITS} digits, or 1e308 if it is not whole.`);

export const magnitudeOf = (value: Value): Value => (value < 0 ? -value : value);

export function checked(value: Value): Value {
  if (Number.isNaN(value)) throw new Error('The result is not a real number.');
  const fits = typeof value === 'number' ? Number.isFinite(value) : magnitudeOf(value) < TOO_LARGE;
  if (!fits) throw tooLarge();
  return value;
}

export const toReal = (value: Value): number => Number(checked(Number(value)));

function exactPower(base: bigint, exponent: bigint): bigint {
  if (exponent === 0n) return 1n;
  // For -1, 0 and 1 it matters only whether the exponent is even, however large it is.
  if (magnitudeOf(base) <= 1) return exponent % 2n === 0n ? base * base : base;
  // The size is judged beforehand, since working the power out is what would take the time.
  const bitsOfBase = BigInt(magnitudeOf(base).toString(2).length - 1);
  if (bitsOfBase * exponent > BITS_PER_DIGIT * MAX_DIGITS) throw tooLarge();
  return base ** exponent;
}

interface Operator {
  /** Undefined if the result is not a whole number. */
  whole(a: bigint, b: bigint): bigint | undefined;
  real(a: number, b: number): number;
  divides?: boolean;
}

const OPERATORS: Record<string, Operator> = {
  '+': { whole: (a, b) => a + b, real: (a, b) => a + b },
  '-': { whole: (a, b) => a - b, real: (a, b) => a - b },
  '*': { whole: (a, b) => a * b, real: (a, b) => a * b },
  '/': { whole: (a, b) => (a % b === 0n ? a / b : undefined), real: (a, b) => a / b, divides: true },
  // A remainder has the sign of the divisor.
  '%': { whole: (a, b) => ((a % b) + b) % b, real: (a, b) => a - b * Math.floor(a / b), divides: true },
  '**': { whole: (a, b) => (b < 0 ? undefined : exactPower(a, b)), real: (a, b) => a ** b },
};

export function operate(sign: string, left: Value, right: Value): Value {
  const operator = OPERATORS[sign];
  if (!operator) throw new Error(`There is no operator ${sign}. Use + - * / % or ^.`);
  if (operator.divides && !right) throw new Error('Division by zero.');
  const areWhole = typeof left === 'bigint' && typeof right === 'bigint';
  const exact = areWhole ? operator.whole(left, right) : undefined;
  return exact ?? operator.real(toReal(left), toReal(right));
}
