// The rules of catlib.exercises.check, which tests/browser/test_answers.py compares with these.
const answerRules = (() => {
  "use strict";

  // Returns the first `count` significant digits of `value` as an integer, and the exponent of
  // the first. An exact tie goes to the even digit, as in Python and unlike toExponential.
  function roundToDigits(value, count) {
    const [mantissa, exponent] = Math.abs(value).toExponential(60).split("e");
    const digits = mantissa.replace(".", "");
    const [kept, rest] = [Number(digits.slice(0, count)), digits.slice(count)];
    const isTie = /^50*$/.test(rest);
    const rounded = kept + (isTie ? kept % 2 : Number(rest[0] >= "5"));
    return rounded < 10 ** count ? [rounded, Number(exponent)] : [rounded / 10, Number(exponent) + 1];
  }

  function matchesDigest(value, { exercise, digest }) {
    const [digits, exponent] = roundToDigits(value, 3);
    const mantissa = (value < 0 ? "-" : "") + (digits / 100).toFixed(2);
    const power = (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(2, "0");
    return digest.split(" ").includes(sha256(`${exercise}:${mantissa}e${power}`).slice(0, 12));
  }

  function isCorrect(value, key) {
    const [digits, exponent] = roundToDigits(value, 4);
    // A fourth digit of 5 rounds both ways.
    return [4, 5].some((offset) => {
      const rounded = Number(`${Math.floor((digits + offset) / 10)}e${exponent - 2}`);
      return matchesDigest(Math.sign(value) * rounded, key);
    });
  }

  function isRoundedTooFar(value, key) {
    const [mantissa, power] = Math.abs(value).toExponential().split("e");
    const leadingExponent = Number(power);
    const lastExponent = Math.min(leadingExponent + 1 - mantissa.replace(".", "").length, 0);
    const missingDigitCount = 2 - leadingExponent + lastExponent;
    if (missingDigitCount <= 0 || [0, 1].includes(Math.abs(value))) return false;
    const stepExponent = lastExponent - missingDigitCount - 1;
    const center = Math.round(value / 10 ** stepExponent);
    const stepCount = 5 * 10 ** missingDigitCount;
    for (let index = -stepCount; index <= stepCount; index++) {
      if (matchesDigest(Number(`${center + index}e${stepExponent}`), key)) return true;
    }
    return false;
  }

  // Returns advice if `value` is the correct answer in another form, and otherwise null.
  function diagnoseNearMiss(value, key) {
    const alternatives = [
      [value, ""],
      [-value, "Check the sign."],
    ];
    if (Math.abs(value) <= 100) alternatives.push([value / 100, "Give a proportion, not a percentage."]);
    if (Math.abs(value) <= 1) alternatives.push([value * 100, "Give a percentage, not a proportion."]);
    for (const [unrounded, advice] of alternatives) {
      const alternative = Number(unrounded.toPrecision(12));
      if (isCorrect(alternative, key)) return advice;
      if (isRoundedTooFar(alternative, key)) {
        return `${advice} It is rounded too far: give three digits.`.trim();
      }
    }
    return null;
  }

  // Reads a number as people type it, or a fraction. Returns NaN for anything else.
  function parseNumber(text) {
    const parts = text.normalize("NFKC").replace(/[−–]/g, "-").replace(/[\s$%]/g, "").split("/");
    const [numerator, denominator = 1] = parts.map((part) => {
      const hasThousands = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(part);
      const plain = hasThousands ? part.replaceAll(",", "") : part.replace(",", ".");
      return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
    });
    const value = numerator / denominator;
    return parts.length <= 2 && Number.isFinite(value) ? value : NaN;
  }

  return { isCorrect, diagnoseNearMiss, parseNumber };
})();
