"""A Shopify shop that repeats each delivery until it is acknowledged, and now and then sends an old one again."""

from nextbasket.customers.baskets import to_microseconds
from tests.deliveries import DAY, SHOPIFY, Order, moment
from tests.faults.writers import USERS, Writer


class WebhookWriter(Writer):
    def __init__(self, http, number):
        super().__init__(http, number)
        self._orders, self._sent = [], []

    def step(self):
        steps = [self.place, self.refund, self.move, self.delete, self.repeat] if self._orders else [self.place]
        self.random.choices(steps, [6, 2, 2, 1, 2][: len(steps)])[0]()
        self.counts["calls"] += 1

    def place(self):
        self._made += 1
        lines = {line["item_id"]: 2 for line in self._lines()}
        order = Order(
            self.number * 10**6 + self._made, self.random.choice(USERS), lines, self.random.randrange(90 * DAY)
        )
        self._change(order, SHOPIFY.order(order))

    def refund(self):
        order = self._take()
        order = order.refunded({self.random.choice(list(order.bought)): 1})
        self._change(order, self.random.choice([SHOPIFY.order, SHOPIFY.refund])(order))

    def move(self):
        order = self._take().later(email=self.random.choice(USERS))
        self._change(order, SHOPIFY.order(order))

    def delete(self):
        self._deliver(SHOPIFY.deletion(self._take()))

    def repeat(self):
        self._deliver(self.random.choice(self._sent))

    def _take(self):
        order = self._orders.pop(self.random.randrange(len(self._orders)))
        del self.expected[order.email, SHOPIFY.basket_id(order)]
        return order

    def _change(self, order, delivery):
        self._deliver(delivery)
        if order.bought:
            self._orders.append(order)
            self.expected[order.email, SHOPIFY.basket_id(order)] = to_microseconds(moment(order.created)), order.bought

    def _deliver(self, delivery):
        self._until_acknowledged("POST", delivery.path, content=delivery.body, headers=delivery.headers())
        self._sent.append(delivery)
        self.counts["webhook deliveries"] += 1
