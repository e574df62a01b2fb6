// Amounts, which the server gives and takes in minor units.

let decimals = 2;

/** The floor shows one wallet at a time, and every amount is in its currency. */
export function useDecimalsOf(wallet) {
  decimals = wallet.decimals;
}

/** `1,500.00`, or null where there is no amount. */
export const figure = (minor) =>
  Number.isInteger(minor)
    ? (minor / 10 ** decimals).toLocaleString("en-US", { minimumFractionDigits: decimals })
    : null;

/** `1,500.00 USD`. */
export const money = (minor, currency) => `${figure(minor)} ${currency}`;

export const minorUnits = (major) => Math.round(Number(major) * 10 ** decimals);
