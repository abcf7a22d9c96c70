import jsep from 'jsep';

/** Whole numbers stay exact for as long as the operations allow. */
type Value = bigint | number;

const MAX_DIGITS = 10_000;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);
const MAX_FACTORIAL = 3000n;
const GROUP = '$';
const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);
const REAL = 'sqrt cbrt exp log10 log2 sin cos tan asin acos atan sinh cosh tanh'.split(' ') as 'sqrt'[];

const tooLarge = () =>
  new Error(`A number is too large: the limit is ${MAX_DIGITS} digits, or 1e308 if it is not whole.`);

function checked(value: Value): Value {
  if (Number.isNaN(value)) throw new Error('The result is not a real number.');
  if (typeof value === 'number' ? !Number.isFinite(value) : value >= TOO_LARGE || -value >= TOO_LARGE) throw tooLarge();
  return value;
}

const real = (value: Value) => Number(checked(Number(value)));
const whole = (round: (x: number) => number) => (x: Value) => {
  const rounded = typeof x === 'bigint' ? x : round(x);
  return Number.isSafeInteger(rounded) ? BigInt(rounded) : rounded;
};

const ascending = (values: Value[]) => values.sort((a, b) => Number(a > b) - Number(a < b));

function factorial(n: Value): bigint {
  if (n < 0 || !Number.isInteger(Number(n))) throw new Error('factorial needs a whole number from 0.');
  if (n > MAX_FACTORIAL) throw new Error(`factorial goes up to ${MAX_FACTORIAL}.`);
  let product = 1n;
  for (let i = 2n; i <= n; i++) product *= i;
  return product;
}

/** Halves go away from zero, judged on the decimal digits: 1.005 is a little less than that in binary. */
function round(x: Value, digits: Value = 0): Value {
  if (typeof x === 'bigint' && digits >= 0) return x;
  const scale = 10 ** real(digits);
  const rounded = (Math.sign(real(x)) * Math.round(Number(Math.abs(real(x) * scale).toPrecision(15)))) / scale;
  return digits > 0 ? rounded : whole(Math.round)(rounded);
}

function logarithm(x: Value, base: Value = Math.E): number {
  if (x <= 0 || base <= 0 || Number(base) === 1)
    throw new Error('A logarithm needs positive numbers and a base other than 1.');
  return Math.log(real(x)) / Math.log(real(base));
}

/** Each with the most arguments that it takes. */
const FUNCTIONS = new Map<string, [number, (first: Value, ...rest: Value[]) => Value]>([
  ...REAL.map((name): [string, [number, (x: Value) => Value]] => [name, [1, (x) => Math[name](real(x))]]),
  [GROUP, [1, (x) => x]],
  ['abs', [1, (x) => (x < 0 ? -x : x)]],
  ['floor', [1, whole(Math.floor)]],
  ['ceil', [1, whole(Math.ceil)]],
  ['round', [2, round]],
  ['ln', [1, logarithm]],
  ['log', [2, logarithm]],
  ['factorial', [1, factorial]],
  ['min', [Infinity, (...all) => ascending(all)[0] ?? 0]],
  ['max', [Infinity, (...all) => ascending(all).at(-1) ?? 0]],
]);

function exactly(operator: string, a: bigint, b: bigint): bigint | undefined {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') return a * b;
  if (operator === '%') return ((a % b) + b) % b;
  if (operator === '/') return a % b ? undefined : a / b;
  if (operator !== '**' || b < 0) return undefined;
  if (a >= -1 && a <= 1) return a ** (b && 2n - (b % 2n));
  // Judged beforehand, since working it out is what would take the time.
  if (BigInt((a < 0 ? -a : a).toString(2).length - 1) * b > 4 * MAX_DIGITS) throw tooLarge();
  return a ** b;
}

function operate(operator: string, left: Value, right: Value): Value {
  if ('/%'.includes(operator) && !right) throw new Error('Division by zero.');
  const exact = typeof left === 'bigint' && typeof right === 'bigint' ? exactly(operator, left, right) : undefined;
  if (exact !== undefined) return exact;
  const [a, b] = [real(left), real(right)];
  const result = { '+': a + b, '-': a - b, '*': a * b, '/': a / b, '%': a - b * Math.floor(a / b), '**': a ** b }[
    operator
  ];
  if (result === undefined) throw new Error(`There is no operator ${operator}. Use + - * / % or ^.`);
  return result;
}

function call({ callee, arguments: given }: jsep.CallExpression): Value {
  const name = String(callee.name).toLowerCase();
  const [most, run] = FUNCTIONS.get(name) ?? [];
  if (callee.type !== 'Identifier') throw notArithmetic();
  if (!most || !run) throw new Error(`There is no function ${name}.`);
  const [first, ...rest] = given.map(evaluate);
  if (first !== undefined && rest.length < most) return run(first, ...rest);
  throw name === GROUP ? notArithmetic() : new Error(`${name} cannot take ${given.length} arguments.`);
}

const notArithmetic = () =>
  new Error('That is not one arithmetic expression. Write * to multiply, and no units or thousands separators.');

function evaluate(expression: jsep.Expression): Value {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Literal' && typeof node.value === 'number')
    return checked(/^\d+$/.test(node.raw) ? BigInt(node.raw) : node.value);
  if (node.type === 'CallExpression') return checked(call(node));
  if (node.type === 'UnaryExpression' && '+-'.includes(node.operator))
    return operate(node.operator, 0n, evaluate(node.argument));
  if (node.type === 'Identifier') {
    const value = CONSTANTS.get(node.name.toLowerCase());
    if (value === undefined) throw new Error(`There is no constant ${node.name}. Use pi or e.`);
    return value;
  }
  if (node.type !== 'BinaryExpression') throw notArithmetic();
  // The parser binds a sign tighter than a power, but -2^2 is -4.
  if (node.operator === '**' && node.left.type === 'UnaryExpression')
    return evaluate({ ...node.left, argument: { ...node, left: node.left.argument } });
  return checked(operate(node.operator, evaluate(node.left), evaluate(node.right)));
}

const SPELLINGS: Record<string, string> = { '^': '**', '×': '*', '÷': '/', '−': '-', π: 'pi' };

/** Walks a syntax tree, and runs no code. The expression's length and the limit on digits bound its time. */
export function calculate(expression: string): string {
  // The tree forgets parentheses, so they become calls.
  const source = expression
    .replace(/[\^×÷−π]/g, (sign) => SPELLINGS[sign] ?? sign)
    .replace(/(?<![\w)]\s*)\(/g, `${GROUP}(`);
  let tree: jsep.Expression;
  try {
    tree = jsep(source);
  } catch (error) {
    throw new Error(`Cannot read the expression: ${(error as { description?: string }).description ?? error}.`);
  }
  const value = evaluate(tree);
  if (typeof value === 'bigint') return String(value);
  const rounded = Number(value.toPrecision(15));
  // Written out, its closing zeros would pass for exact digits.
  return Math.abs(rounded) >= 1e15 ? rounded.toExponential() : String(rounded);
}
