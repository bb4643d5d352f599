"""Linked lists of moves, a move being one case's step from an activity to the next.

A move is written to only just after it is made or sorted, and when it is freed, so those note the change.
"""

from stream_rtm import journal
from stream_rtm.compiled import inner
from stream_rtm.tracking.records import Shared


@inner
def new_move(shared: Shared) -> int:
    header = shared.header[0]
    row = header.free_move
    if row:
        header.free_move = shared.moves[row].next
    else:
        row = header.moves = header.moves + 1
    journal.note(shared.moves_journal, row)
    return row


@inner
def free_move(shared: Shared, row: int) -> None:
    header, move = shared.header[0], shared.moves[row]
    move.arrived_us = move.left_us = move.source = move.target = move.leaves_queue = move.joins_queue = 0
    move.next = header.free_move
    header.free_move = row
    journal.note(shared.moves_journal, row)


@inner
def sort_by_arrival(shared: Shared, head: int) -> int:
    """Merge-sort a list in place and return its new head. The unused row 0 stands before the head."""
    moves, row = shared.moves, head
    while row:
        journal.note(shared.moves_journal, row)
        row = moves[row].next
    moves[0].next = head
    width, merges = 1, 2
    while merges > 1:
        tail, left, merges = 0, moves[0].next, 0
        while left:
            merges += 1
            right, left_count, right_count = left, 0, width
            while right and left_count < width:
                right, left_count = moves[right].next, left_count + 1
            while left_count or (right and right_count):
                if left_count and not (
                    right and right_count and moves[right].arrived_us < moves[left].arrived_us
                ):
                    row, left, left_count = left, moves[left].next, left_count - 1
                else:
                    row, right, right_count = right, moves[right].next, right_count - 1
                moves[tail].next = row
                tail = row
            left = right
        moves[tail].next = 0
        width *= 2
    head, moves[0].next = moves[0].next, 0
    return head
