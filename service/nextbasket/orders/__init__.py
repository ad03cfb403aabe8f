"""Order and catalogue files, read as shops export them; and tables written for export."""

from nextbasket.orders.catalogue import read_catalogue
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.reader import read_orders
from nextbasket.orders.result import Orders
from nextbasket.orders.writer import history_frame, write_table

__all__ = ["FileError", "Orders", "ReadOptions", "history_frame", "read_catalogue", "read_orders", "write_table"]
