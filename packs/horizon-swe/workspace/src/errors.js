const STATUS = {
  bad_request: 400,
  not_found: 404,
  already_reversed: 409,
  unknown_account: 422,
  account_closed: 422,
  unbalanced: 422,
  insufficient_funds: 422,
  too_old: 422,
};

/** Something that we decline to do, or cannot, for a reason that the caller may be told. */
export class LedgerError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
    this.status = STATUS[code] ?? 500;
  }
}

export class UsageError extends Error {}
