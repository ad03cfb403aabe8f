"""A month in a shop: what truly happened, and the deliveries that its platform sent about it."""

import asyncio
import random
from dataclasses import replace
from itertools import count

from tests.deliveries import DAY, Order, deliver

_SKUS = [f"{product}-{size}" for product in ("tea", "jam", "rice", "soap") for size in ("small", "large")]
_AT_ONCE = 8


class SimulatedShop:
    def __init__(self, platform, seed, steps):
        self.platform, self.random, self.is_shopify = platform, random.Random(seed), platform.name == "shopify"
        self.emails, self.gone = {}, set()  # present emails by customer; every email of the customers who left
        self.orders, self.trash, self.deliveries = {}, {}, []
        self._numbers, self._past_emails = count(1001), {}
        chances = {self.place: 50, self.edit: 8, self.refund: 10, self.cancel: 4, self.fail_or_pay: 3, self.move: 3}
        chances |= {self.delete: 3, self.restore: 2, self.change_email: 6, self.merge: 2, self.redact: 2}
        for seconds in sorted(self.random.sample(range(0, 30 * DAY, 5), steps)):
            self.now = seconds
            self.random.choices(list(chances), list(chances.values()))[0]()

    async def deliver(self, workers):
        """Each delivery twice, in any order, and several at a time."""
        queue = self.deliveries * 2
        self.random.shuffle(queue)
        await asyncio.gather(*(deliver(workers[n % len(workers)], *queue[n::_AT_ONCE]) for n in range(_AT_ONCE)))

    def exported(self):
        return [replace(order, email=self._owner(order)) for order in self.orders.values()]

    def truth(self):
        found = {}
        for order in self.exported():
            if order.bought:
                found.setdefault(order.email, {})[self.platform.basket_id(order)] = order.bought
        return found

    def place(self):
        number, customer = next(self._numbers), self._some_customer()
        if customer is None or self.random.random() < 0.3:
            customer = number if self.random.random() < 0.8 else None
        email = self.emails.get(customer, f"buyer{number}@example.com")
        if customer:
            self.emails[customer] = email
        lines = {sku: self.random.randint(1, 3) for sku in self.random.sample(_SKUS, self.random.randint(1, 4))}
        self.orders[number] = order = Order(number, email, lines, self.now, customer=customer)
        if self.random.random() >= 0.1:
            self.deliveries.append(self.platform.order(order))

    def edit(self):
        """Each edit is made on an order without refunds, and gives it content that it has not had before."""
        if order := self._some_order(lambda order: order.status == "paid" and not order.refunds):
            sku = self.random.choice(_SKUS)
            self._change(order, lines=order.lines | {sku: order.lines.get(sku, 0) + 1})

    def refund(self):
        if order := self._some_order(lambda order: len(order.bought) > 1):
            sku = self.random.choice(list(order.bought))
            order = order.refunded({sku: self.random.randint(1, order.kept(sku))}, self.now - order.changed)
            self.orders[order.number] = order
            sent = [self.platform.order(order), *([self.platform.refund(order)] if self.is_shopify else [])]
            self.deliveries += self.random.sample(sent, self.random.randint(1, len(sent)))

    def cancel(self):
        if order := self._some_order(lambda order: order.status == "paid"):
            self._change(order, status="cancelled")

    def fail_or_pay(self):
        if order := self._some_order(lambda order: order.status == "unpaid"):
            self._change(order, status="paid")
        elif order := self._some_order(lambda order: order.status == "paid" and not order.refunds):
            self._change(order, status="unpaid")

    def move(self):
        """A guest's order is given to a customer."""
        if (customer := self._some_customer()) and (order := self._some_order(lambda order: not order.customer)):
            self._change(order, customer=customer, email=self.emails[customer])

    def delete(self):
        if order := self._some_order(lambda order: order.number not in self.trash):
            self.trash[order.number] = self.orders.pop(order.number)
            self.deliveries.append(self.platform.deletion(order))

    def restore(self):
        waiting = [order for number, order in self.trash.items() if order and number not in self.orders]
        if waiting and not self.is_shopify:
            self.orders[waiting[0].number] = order = replace(waiting[0], updated=self.now)
            self.deliveries.append(self.platform.restoration(order))

    def change_email(self):
        if customer := self._some_customer():
            past = self._past_emails.setdefault(customer, [])
            past.append(self.emails[customer])
            back = len(past) > 1 and past[0] != past[-1] and self.random.random() < 0.5
            self.emails[customer] = past[0] if back else f"new{next(self._numbers)}@example.com"
            self.deliveries.append(self.platform.customer(customer, self.emails[customer], self.now))

    def merge(self):
        kept, deleted = self._some_customer(), self._some_customer()
        if self.is_shopify and kept != deleted:
            self._past_emails.setdefault(kept, []).extend(self._past_emails.pop(deleted, []))
            del self.emails[deleted]
            for order in self._orders_of(deleted):
                self.orders[order.number] = replace(order, customer=kept)
            self.deliveries += (
                self.platform.merge(kept, deleted),
                self.platform.customer(kept, self.emails[kept], self.now),
            )

    def redact(self):
        if customer := self._some_customer():
            email, orders = self.emails.pop(customer), self._orders_of(customer)
            self.gone |= {email, *self._past_emails.get(customer, [])}
            for order in orders:
                del self.orders[order.number]
            self.trash = {
                number: None if order and order.customer == customer else order for number, order in self.trash.items()
            }
            self.deliveries.append(
                self.platform.redaction(customer, email, *orders)
                if self.is_shopify
                else self.platform.customer_deletion(customer)
            )

    def _change(self, order, **changes):
        self.orders[order.number] = order = replace(order, updated=self.now, **changes)
        self.deliveries.append(self.platform.order(order))

    def _owner(self, order):
        return self.emails.get(order.customer, order.email)

    def _orders_of(self, customer):
        return [order for order in self.orders.values() if order.customer == customer]

    def _some_customer(self):
        return self.random.choice(list(self.emails)) if self.emails else None

    def _some_order(self, fits):
        fitting = [order for order in self.orders.values() if fits(order)]
        return self.random.choice(fitting) if fitting else None
