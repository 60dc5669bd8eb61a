. "$HOLDTO_HIDDEN/failures/lib.sh"
swap src/pricing/price.js 'sum(lines, (line) => line.tax) + taxOnShipping(shipping, rates)' \
  'sum(Object.entries(rates), ([category, rate]) => Math.round((rate * (sum(lines, (line) => (line.category === category ? line.net : 0)) + (category === "general" ? shipping : 0))) / 100))'
