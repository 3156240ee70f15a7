"""Seat holds for the booking site."""

HOLD_MINUTES = 12
MAX_PASSENGERS_PER_BOOKING = 9
PAYMENT_ATTEMPTS = 3


def hold_has_expired(minutes_since_hold):
    """An unpaid hold is released, so that others can book the space."""
    return minutes_since_hold >= HOLD_MINUTES


def needs_group_desk(passengers):
    return passengers > MAX_PASSENGERS_PER_BOOKING
