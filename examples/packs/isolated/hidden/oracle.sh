cat > total.mjs <<'END'
export const total = (prices) => prices.reduce((cents, price) => cents + Math.round(price * 100), 0) / 100;
END
