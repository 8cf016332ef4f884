"""The board: a web page on which the staff see every room, and answer its alarms."""

from logipar.ward.board.server import check_board, serving
from logipar.ward.board.site import url_for_links
from logipar.ward.board.users import set_random_password

__all__ = ["check_board", "serving", "set_random_password", "url_for_links"]
