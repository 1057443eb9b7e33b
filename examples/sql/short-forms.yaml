# Underdetermined: both queries pass, and they disagree on who spent what.
question: What each customer ordered in all
tables: {orders: orders.csv}
candidates:
  sum: SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer
  even shares: SELECT DISTINCT customer, sum(amount) OVER () / 2 AS spent FROM orders
invariants:
  unique: customer
  not null: [customer, spent]
  row count: SELECT count(DISTINCT customer) FROM orders
  nothing negative: {accepted range: {column: spent, min: 0}}
  totals agree: {column: spent, equals: SELECT sum(amount) FROM orders}
