"""Made-up receipts with their known values."""

import random
from datetime import date, timedelta

SHOPS = ["Birch & Sons Ltd.", "Harbour Books", "Lindqvist Bakery", "Okafor Hardware", "Tan Noodle House"]


def receipts(number, seed=0):
    """The known values are written as a spreadsheet would have them, not as the text does."""
    chance = random.Random(seed)
    made = []
    for index in range(number):
        shop, day = chance.choice(SHOPS), date(2019, 1, 1) + timedelta(chance.randrange(700))
        prices = [chance.randrange(100, 5000) / 100 for _ in range(chance.randint(1, 2))]
        total, months = round(sum(prices), 2), chance.choice([None, 6, 24])
        lines = [
            shop.upper(),
            f"Date: {day:%m/%d/%Y}",
            *(f"Item {price:.2f}" for price in prices),
            f"TOTAL ${total:.2f}",
            f"Warranty of {months} months" if months else "Thank you",
        ]
        warranty = {None: None, 6: "six months", 24: "2 years"}[months]
        known = {"shop": shop, "date": day.isoformat(), "total": total, "warranty": warranty}
        meta = {"till": index % 2}
        made.append({"id": f"r{seed}-{index}", "text": "\n".join(lines), "fields": known, "meta": meta})
    return made
