export class ApiError extends Error {
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const invalid = (message) => new ApiError(400, "invalid_request", message);
export const notFound = (message) => new ApiError(404, "not_found", message);
export const conflict = (message) => new ApiError(409, "conflict", message);
export const refused = (code, message) => new ApiError(422, code, message);
