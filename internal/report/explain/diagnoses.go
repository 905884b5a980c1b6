package explain

const (
	lockInOrder = "Lock rows in one order everywhere, such as by rising primary key: sort them in the application, " +
		"or take them all first with SELECT ... ORDER BY id FOR UPDATE."
	avoidGapLocks = "Insert first and handle the duplicate, or use INSERT ... ON DUPLICATE KEY UPDATE, in place of " +
		"locking a row that is not there. READ COMMITTED takes no gap locks for searches."
)

var (
	oppositeOrder = Diagnosis{
		OppositeOrder,
		"Rows were locked in opposite order: each transaction took one, then asked for one that the next had taken.",
		lockInOrder,
	}
	twoIndexes = Diagnosis{
		OppositeOrder,
		"The statements reach the same table through different indexes, and so lock its entries in opposite order.",
		"Find the primary keys first without locking, then change the rows by primary key, in rising order.",
	}
	foreignKey = Diagnosis{
		ForeignKey,
		"A write wants a shared lock in a table that it does not name. That is the check of a foreign key " +
			"(or a trigger), and another transaction has changed the row that it checks.",
		"Lock every parent row that the transaction will change or refer to at its start, in one order, " +
			"with SELECT ... ORDER BY id FOR UPDATE.",
	}
	postgresForeignKey = Diagnosis{
		ForeignKey,
		"The check of a foreign key waits for a parent row that another transaction has deleted, rekeyed or locked FOR UPDATE.",
		"Lock parent rows FOR NO KEY UPDATE, which lets the check pass, or lock them all at the start in one order.",
	}
	gapInsert = Diagnosis{
		GapInsert,
		"A locking read, update or delete of a range or a missing row, or the check of a unique key, locks the gap between index entries. " +
			"Several transactions can lock one gap, and then none can insert into it.",
		avoidGapLocks,
	}
	sharedGap = Diagnosis{
		Unknown,
		"Each insert waits for another's shared lock on the gap. That comes from a shared range read (gap-insert) " +
			"or from the check of a unique key (duplicate-key): the report does not show which.",
		"Look at the transactions' earlier statements. " + avoidGapLocks,
	}
	duplicateKey = Diagnosis{
		DuplicateKey,
		"Inserts of one unique key waited for a third transaction, which is not in the report. When that rolled back " +
			"its insert, or committed a delete, each was left with a shared lock that blocks the other.",
		"Use INSERT ... ON DUPLICATE KEY UPDATE, which asks for an exclusive lock, or let one worker handle each key. " +
			"Keep the time between an insert and its commit or rollback short.",
	}
	batch = Diagnosis{
		Batch,
		"A batch locks many rows as it goes. A short transaction took a row ahead of it, then asked for one behind it.",
		"Run the batch in small chunks by primary key, with a commit after each, and let short transactions " +
			"lock their rows in the same order as the batch.",
	}
	upgrade = Diagnosis{
		Other,
		"A lock upgrade: a transaction asks for more on a row that it has locked already, and another holds or has " +
			"asked for that row too. A shared lock may come from a locking read, or the check of a foreign or unique key.",
		"Take the strongest lock first: read the row FOR UPDATE, or update it, before anything else that locks it.",
	}
	tableUpgrade = Diagnosis{
		Other,
		"A lock upgrade: the transactions ask for a stronger lock on a table that they are using already.",
		"Take the strongest lock first, with LOCK TABLE at the start of the transaction.",
	}
	autoIncrement = Diagnosis{
		Other,
		"One insert holds the table's AUTO-INC lock while it waits for a row, and the holder of that row inserts too.",
		"Set innodb_autoinc_lock_mode = 2, which needs row-based binary logging, or split the bulk insert.",
	}
	wholeObjects = Diagnosis{
		Other,
		"Locks on tables or other whole objects are part of the cycle.",
		"Take such locks at the start of the transaction, in one order everywhere. Change the schema in transactions of its own.",
	}
	rowsWithoutStatements = Diagnosis{
		Unknown,
		"Rows were locked in different orders. Only the server's log has the statements, which would tell a batch from the rest.",
		lockInOrder,
	}
	searchTooLong = Diagnosis{
		Other,
		"InnoDB gave up its search after 200 transactions or 1,000,000 locks, and counted that as a deadlock. There may have been no cycle.",
		"Let fewer transactions queue for the same rows, or move to a version that has no such limit.",
	}
	reordered = Diagnosis{
		Other,
		"The cycle ran through the order of a lock's queue. PostgreSQL reordered the queue, and nobody was rolled back.",
		"None is needed, but the waiters lost deadlock_timeout. Taking table locks in one order avoids that.",
	}
	tooLittleShown = Diagnosis{
		Unknown,
		"The report shows too little to tell.",
		"Get the whole report: set innodb_print_all_deadlocks = ON, or read PostgreSQL's own log.",
	}
)
