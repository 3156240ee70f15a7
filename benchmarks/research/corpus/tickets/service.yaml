booking_service:
  listen_port: 8642
  database: postgres
  request_timeout_seconds: 25
metrics:
  listen_port: 9310
