"""Timetables and lists of meetings as spreadsheets and calendar programs save them."""
