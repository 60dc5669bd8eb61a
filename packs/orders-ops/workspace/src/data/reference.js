import { readFileSync } from "node:fs";

function indexed(folder, file, key) {
  const rows = JSON.parse(readFileSync(new URL(file, folder), "utf8"));
  return new Map(rows.map((row) => [row[key], row]));
}

/** What merchandising maintains: the stores, the catalogue and the coupons. */
export function loadReference(folder) {
  return {
    stores: indexed(folder, "stores.json", "id"),
    products: indexed(folder, "products.json", "sku"),
    coupons: indexed(folder, "coupons.json", "code"),
  };
}
