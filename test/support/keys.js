// Made-up keys of the real forms. They are put together here, so that no scanner takes this repository for a leak.
import { generateKeyPairSync } from "node:crypto";

export const GITHUB_TOKEN = `ghp_${"Zq8Lm3Vt7Rb2".repeat(3)}`;
export const STRIPE_KEY = `sk_live_${"4eC39HqLyjWD".repeat(2)}`;
export const AWS_KEY = "Qm7RtZx0Lk/2VbN9sYw4HcJd8PeUa1Gf5TiOo3Xr";
export const PRIVATE_KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});
