SELECT id, create_union(id % 3, n, s, array(d)) FROM v;
SELECT id, extract_union(create_union(id % 2, n, s)) FROM v;
SELECT id, extract_union(create_union(id % 2, n, s), 1) FROM v;
SELECT extract_union(1);
SELECT extract_union(create_union(0, 1, 'a'), 2);
