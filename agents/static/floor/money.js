// Amounts, which the server gives and takes in minor units.

// The sandbox's currencies, dollars and rupees, both have two decimals.
const SCALE = 100;
const digits = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2 });

/** `1,500.00`, or null where there is no amount. */
export const figure = (minor) => (Number.isInteger(minor) ? digits.format(minor / SCALE) : null);

/** `1,500.00 USD`. */
export const money = (minor, currency) => `${figure(minor)} ${currency}`;

export const minorUnits = (major) => Math.round(Number(major) * SCALE);
