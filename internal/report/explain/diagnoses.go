package explain

// Each cure must hold for the statements that lead to it: it recommends nothing that they
// do already, and locks no row that may not exist. cures_test.go tries them on real servers.

const (
	lockInOrder = "Lock rows in one order everywhere, such as by rising primary key: sort them in the application, " +
		"or take them all first with SELECT ... ORDER BY id FOR UPDATE."
	avoidGapLocks = "Insert first and handle the duplicate, or use INSERT ... ON DUPLICATE KEY UPDATE, in place of " +
		"locking a row that is not there. READ COMMITTED takes no gap locks for searches."
	oneWriterPerKey = "Let one session at a time write each key: route a key to one worker, or hold GET_LOCK on it until the transaction ends."
	byPrimaryKey    = "Find the primary keys first without locking, then change the rows by primary key, in rising order."
	batchCause      = "A batch locks many rows as it goes. A short transaction took a row ahead of it, then asked for one behind it."
)

// Rows that are locked in different orders.
var (
	oppositeOrder = Diagnosis{
		OppositeOrder, "opposite-order",
		"Rows were locked in opposite order: each transaction took one, then asked for one that the next had taken.",
		lockInOrder,
	}
	partlySorted = Diagnosis{
		OppositeOrder, "partly-sorted",
		"Rows were locked in opposite order, although a statement sorts them. That orders only its own locks: an earlier " +
			"statement, or another transaction, took rows in a different order.",
		"Have each transaction lock all its rows in its first statement, and make all sort by the same unique key, in the same direction.",
	}
	twoIndexes = Diagnosis{
		OppositeOrder, "two-indexes",
		"The statements reach the same table through different indexes, and so lock its entries in opposite order.",
		byPrimaryKey,
	}
	insertOrder = Diagnosis{
		OppositeOrder, "insert-order",
		"Unique keys were written in opposite order: an insert waits for the transaction that has inserted or changed the same key. " +
			"A new key has no row that could be locked beforehand.",
		"Write keys in one order everywhere: sort the rows by the unique key, both across statements and within one.",
	}
	insertAgainstChange = Diagnosis{
		OppositeOrder, "insert-against-change",
		"An insert waits for a transaction that has written the same unique key, or locked the parent row of a foreign key. " +
			"That transaction waits in turn for a row that the first has locked.",
		"Write tables and keys in one order everywhere, with parents before their children, and inserts in that order too.",
	}
	batch = Diagnosis{
		Batch, "batch", batchCause,
		"Run the batch in small chunks by primary key, with a commit after each, and let short transactions " +
			"lock their rows in the same order as the batch.",
	}
	chunkedBatch = Diagnosis{
		Batch, "chunked-batch", batchCause + " A LIMIT makes that rarer, but does not prevent it.",
		"Let short transactions lock their rows in the same order as the batch, or have the batch pass over the rows that are locked " +
			"and come back for them later.",
	}
)

// Foreign keys.
var (
	foreignKey = Diagnosis{
		ForeignKey, "foreign-key",
		"A write wants a shared lock in a table that it does not name. That is the check of a foreign key " +
			"(or a trigger), and another transaction has changed the row that it checks.",
		"Lock every parent row that the transaction will change or refer to at its start, in one order, " +
			"with SELECT ... ORDER BY id FOR UPDATE.",
	}
	postgresForeignKey = Diagnosis{
		ForeignKey, "foreign-key",
		"The check of a foreign key waits for a parent row that another transaction has deleted, rekeyed or locked FOR UPDATE.",
		"Where a parent row is locked FOR UPDATE, use FOR NO KEY UPDATE, which lets the check pass. Where one is deleted or rekeyed, " +
			"lock all the parents at the start, in one order.",
	}
)

// Inserts that wait for InnoDB's locks on gaps.
var (
	gapInsert = Diagnosis{
		GapInsert, "gap-insert",
		"A locking read, update or delete of a range or a missing row, or the check of a unique key, locks the gap between index entries. " +
			"Several transactions can lock one gap, and then none can insert into it.",
		avoidGapLocks,
	}
	updateIntoGap = Diagnosis{
		GapInsert, "update-into-gap",
		"An update of an indexed column inserts a new entry into that index. It waits for a gap that another transaction " +
			"has locked, most often by searching the same index.",
		byPrimaryKey + " READ COMMITTED takes no gap locks for searches.",
	}
	insertBehindDuplicate = Diagnosis{
		GapInsert, "insert-behind-duplicate",
		"An insert waits to check a unique key that another transaction has written. Its request covers the gap before that key, " +
			"at every isolation level, and the other transaction now inserts into that gap.",
		"Insert keys in rising order, or commit after each one.",
	}
	upsertGap = Diagnosis{
		GapInsert, "upsert-gap",
		"An upsert waits to insert into a gap that another transaction has locked. An upsert that meets its key in a unique index " +
			"can lock the gap before that key too, at every isolation level. So may an earlier locking read or delete.",
		"Upsert keys in rising order, or commit after each one. If a locking read or a delete of the same keys comes first, drop it.",
	}
	upsertSameKey = Diagnosis{
		DuplicateKey, "upsert-same-key",
		"Upserts of one key each hold a lock on the gap where it would go. Either they waited for a third transaction that inserted " +
			"the key and rolled back, or each had first locked the missing row.",
		oneWriterPerKey + " If a locking read or a delete of the key comes first, drop it.",
	}
	sharedGap = Diagnosis{
		Unknown, "shared-gap",
		"Each insert waits for another's shared lock on the gap. That comes from a shared range read (gap-insert) " +
			"or from the check of a unique key (duplicate-key): the report does not show which.",
		"Look at the transactions' earlier statements. " + avoidGapLocks,
	}
	duplicateKey = Diagnosis{
		DuplicateKey, "duplicate-key",
		"Inserts of one unique key waited for a third transaction, which is not in the report. When that rolled back " +
			"its insert, or committed a delete, each was left with a shared lock that blocks the other.",
		oneWriterPerKey + " INSERT ... ON DUPLICATE KEY UPDATE helps after a delete, but not after a rollback.",
	}
	spatialInsert = Diagnosis{
		Other, "spatial-predicate",
		"A locking read through a spatial index takes a predicate lock on the region that it searched, and on no row. " +
			"Several transactions can lock one region, and then none can insert into it.",
		"Search the region with a plain SELECT, below SERIALIZABLE. If it must stay unchanged until the insert, " +
			"hold GET_LOCK on the region's name from before the search until the transaction ends.",
	}
)

// Upgrades, and locks on other things than rows.
var (
	upgrade = Diagnosis{
		Other, "lock-upgrade",
		"A lock upgrade: a transaction asks for more on a row that it has locked already, and another holds or has " +
			"asked for that row too. A shared lock may come from a locking read, or the check of a foreign or unique key.",
		"Take the strongest lock first: read the row FOR UPDATE, or update it, before anything else that locks it.",
	}
	gapUpgrade = Diagnosis{
		Other, "gap-upgrade",
		"A transaction has locked a row exclusively, and now needs the gap before it too: to check a unique key, to scan a range, " +
			"or because the row is marked as deleted. Another has queued for the row in between, so it comes first.",
		"Where a row is deleted and inserted again, update it in place. " + oneWriterPerKey,
	}
	tableUpgrade = Diagnosis{
		Other, "table-lock-upgrade",
		"A lock upgrade: the transactions ask for a stronger lock on a table that they are using already.",
		"Take the strongest lock first, before the transaction reads or writes the table in any other way.",
	}
	autoIncrement = Diagnosis{
		Other, "auto-increment",
		"One insert holds the table's AUTO-INC lock while it waits for a row, and the holder of that row inserts too.",
		"Set innodb_autoinc_lock_mode = 2, which needs row-based binary logging, or split the bulk insert.",
	}
	wholeObjects = Diagnosis{
		Other, "table-locks",
		"Locks on tables or other whole objects are part of the cycle.",
		"Take such locks at the start of the transaction, in one order everywhere. Change the schema in transactions of its own.",
	}
	advisoryOrder = Diagnosis{
		Other, "advisory-order",
		"Advisory locks were taken in opposite order, to each other or to locks on rows.",
		"Take advisory locks at the start of the transaction, in rising order of their keys.",
	}
	advisoryUpgrade = Diagnosis{
		Other, "advisory-upgrade",
		"A lock upgrade: the processes share an advisory lock, and each asks for it exclusively. A session's own outlives the error.",
		"Take the exclusive lock from the start. Unlock a session's shared one before a retry.",
	}
	sessionAdvisoryLock = Diagnosis{
		Other, "session-advisory-lock",
		"Advisory locks were taken in opposite order. Those of pg_advisory_lock belong to the session and outlive the error, " +
			"so the victim still holds its own, the other process still waits, and a plain retry deadlocks again.",
		"Unlock before a retry, with pg_advisory_unlock_all(), or use pg_advisory_xact_lock, which a rollback releases. " +
			"Take the locks before any row, in rising order of their keys.",
	}
	indexBuildAndAdvisoryLock = Diagnosis{
		Other, "index-build-advisory-lock",
		"A CONCURRENTLY index build waits for every older snapshot. One belongs to the statement that waits for an advisory lock, " +
			"which the builder holds. Two runs of a migration tool meet like this.",
		"Poll with pg_try_advisory_lock, and sleep in the client between tries, outside any transaction. " +
			"If the build was the victim, drop the invalid index that it left.",
	}
	indexBuild = Diagnosis{
		Other, "index-build",
		"A CONCURRENTLY index build waits for an older transaction, which waits for the builder's lock on the table.",
		"Run one index build or schema change on a table at a time. If the build was the victim, drop the invalid index that it left.",
	}
)

// Reports that show no cycle, or too little of it.
var (
	rowsWithoutStatements = Diagnosis{
		Unknown, "no-statements",
		"The processes wait for each other's rows. Only the server's log has the statements, which would tell why.",
		"Explain the server's log. The commonest cause is that rows are locked in different orders.",
	}
	statementsNotTracked = Diagnosis{
		Unknown, "no-statements",
		"The processes wait for each other's rows. The server did not record the statements, which would tell why.",
		"Set track_activities = on, and explain the next report. The commonest cause is that rows are locked in different orders.",
	}
	searchTooLong = Diagnosis{
		Other, "search-too-long",
		"InnoDB gave up its search after 200 transactions or 1,000,000 locks, and counted that as a deadlock. There may have been no cycle.",
		"Let fewer transactions queue for the same rows, or move to a version that has no such limit.",
	}
	reordered = Diagnosis{
		Other, "reordered-queue",
		"The cycle ran through the order of a lock's queue. PostgreSQL reordered the queue, and nobody was rolled back.",
		"None is needed, but the waiters lost deadlock_timeout. Taking table locks in one order avoids that.",
	}
	tooLittleShown = Diagnosis{
		Unknown, "cut-off",
		"The report shows too little to tell.",
		"Get the whole report: set innodb_print_all_deadlocks = ON, or read PostgreSQL's own log.",
	}
)
