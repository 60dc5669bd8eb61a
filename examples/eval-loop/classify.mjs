export const isSpam = (text) => /winner/.test(text);
