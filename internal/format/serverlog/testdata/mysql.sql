# The proper term is pseudo_replica_mode, but we use this compatibility alias
# to make the statement usable on server versions 8.0.24 and older.
/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=1*/;
/*!50003 SET @OLD_COMPLETION_TYPE=@@COMPLETION_TYPE,COMPLETION_TYPE=0*/;
DELIMITER /*!*/;
# at 4
#270105  4:18:03 server id 1  end_log_pos 127 CRC32 0x0133fc61 	Start: binlog v 4, server v 9.6.0 created 270105  4:18:03 at startup
ROLLBACK/*!*/;
# at 127
#270105  4:18:03 server id 1  end_log_pos 158 CRC32 0xfdc4682a 	Previous-GTIDs
# [empty]
# at 158
#270105  4:18:03 server id 1  end_log_pos 235 CRC32 0x3ec7cc25 	GTID	last_committed=0	sequence_number=1	rbr_only=no	original_committed_timestamp=1799102883534372	immediate_commit_timestamp=1799102883534372	transaction_length=200
# original_commit_timestamp=1799102883534372 (2027-01-05 04:18:03.534372 XYZ)
# immediate_commit_timestamp=1799102883534372 (2027-01-05 04:18:03.534372 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883534372*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:1'/*!*/;
# at 235
#270105  4:18:03 server id 1  end_log_pos 358 CRC32 0x330f6778 	Query	thread_id=6	exec_time=0	error_code=0	Xid = 2
SET TIMESTAMP=1799102883/*!*/;
SET @@session.pseudo_thread_id=6/*!*/;
SET @@session.foreign_key_checks=1, @@session.sql_auto_is_null=0, @@session.unique_checks=1, @@session.autocommit=1/*!*/;
SET @@session.sql_mode=1168113696/*!*/;
SET @@session.auto_increment_increment=1, @@session.auto_increment_offset=1/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=224,@@session.collation_connection=224,@@session.collation_server=224/*!*/;
SET @@session.lc_time_names=0/*!*/;
SET @@session.collation_database=DEFAULT/*!*/;
/*!80011 SET @@session.default_collation_for_utf8mb4=255*//*!*/;
/*!80016 SET @@session.default_table_encryption=0*//*!*/;
CREATE DATABASE IF NOT EXISTS test;
/*!*/;
# at 358
#270105  4:18:03 server id 1  end_log_pos 437 CRC32 0x8584e3ff 	GTID	last_committed=1	sequence_number=2	rbr_only=no	original_committed_timestamp=1799102883551188	immediate_commit_timestamp=1799102883551188	transaction_length=337
# original_commit_timestamp=1799102883551188 (2027-01-05 04:18:03.551188 XYZ)
# immediate_commit_timestamp=1799102883551188 (2027-01-05 04:18:03.551188 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883551188*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:2'/*!*/;
# at 437
#270105  4:18:03 server id 1  end_log_pos 695 CRC32 0xded18be0 	Query	thread_id=6	exec_time=0	error_code=0	Xid = 3
SET TIMESTAMP=1799102883.539204/*!*/;
SET @@session.time_zone='SYSTEM'/*!*/;
CREATE USER IF NOT EXISTS 'tester'@'localhost' IDENTIFIED WITH 'caching_sha2_password' AS '$A$00A$VA<V?dij#Q=\n~emmX3NCtmY.qTVBM9avaUBzgTiyVNUV8MxkxUHpapZKq6'
/*!*/;
# at 695
#270105  4:18:03 server id 1  end_log_pos 772 CRC32 0x2a7cba71 	GTID	last_committed=2	sequence_number=3	rbr_only=no	original_committed_timestamp=1799102883556535	immediate_commit_timestamp=1799102883556535	transaction_length=232
# original_commit_timestamp=1799102883556535 (2027-01-05 04:18:03.556535 XYZ)
# immediate_commit_timestamp=1799102883556535 (2027-01-05 04:18:03.556535 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883556535*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:3'/*!*/;
# at 772
#270105  4:18:03 server id 1  end_log_pos 927 CRC32 0xa0ec3e26 	Query	thread_id=6	exec_time=0	error_code=0	Xid = 4
SET TIMESTAMP=1799102883/*!*/;
GRANT ALL PRIVILEGES ON *.* TO 'tester'@'localhost' WITH GRANT OPTION
/*!*/;
# at 927
#270105  4:18:03 server id 1  end_log_pos 1004 CRC32 0xb07b492d 	GTID	last_committed=3	sequence_number=4	rbr_only=no	original_committed_timestamp=1799102883611141	immediate_commit_timestamp=1799102883611141	transaction_length=191
# original_commit_timestamp=1799102883611141 (2027-01-05 04:18:03.611141 XYZ)
# immediate_commit_timestamp=1799102883611141 (2027-01-05 04:18:03.611141 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883611141*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:4'/*!*/;
# at 1004
#270105  4:18:03 server id 1  end_log_pos 1118 CRC32 0x775d728e 	Query	thread_id=10	exec_time=0	error_code=0	Xid = 6
use `test`/*!*/;
SET TIMESTAMP=1799102883/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=45,@@session.collation_connection=45,@@session.collation_server=224/*!*/;
/*!80013 SET @@session.sql_require_primary_key=0*//*!*/;
CREATE TABLE a (note TEXT)
/*!*/;
# at 1118
#270105  4:18:03 server id 1  end_log_pos 1197 CRC32 0x2ffd47ea 	GTID	last_committed=4	sequence_number=5	rbr_only=yes	original_committed_timestamp=1799102883627130	immediate_commit_timestamp=1799102883627130	transaction_length=336
/*!50718 SET TRANSACTION ISOLATION LEVEL READ COMMITTED*//*!*/;
# original_commit_timestamp=1799102883627130 (2027-01-05 04:18:03.627130 XYZ)
# immediate_commit_timestamp=1799102883627130 (2027-01-05 04:18:03.627130 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883627130*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:5'/*!*/;
# at 1197
#270105  4:18:03 server id 1  end_log_pos 1272 CRC32 0x88a1026f 	Query	thread_id=10	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
BEGIN
/*!*/;
# at 1272
#270105  4:18:03 server id 1  end_log_pos 1337 CRC32 0x90a30f2b 	Rows_query
# INSERT /* txn=alone */ INTO a VALUES ('')
# at 1337
#270105  4:18:03 server id 1  end_log_pos 1385 CRC32 0x34df4867 	Table_map: `test`.`a` mapped to number 109
# has_generated_invisible_primary_key=0
# at 1385
#270105  4:18:03 server id 1  end_log_pos 1423 CRC32 0x4bce3eee 	Write_rows: table id 109 flags: STMT_END_F USE_SQL_FOREIGN_KEY_F
### INSERT INTO `test`.`a`
### SET
###   @1='' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# at 1423
#270105  4:18:03 server id 1  end_log_pos 1454 CRC32 0xc7053e4e 	Xid = 9
COMMIT/*!*/;
# at 1454
#270105  4:18:03 server id 1  end_log_pos 1533 CRC32 0x6ebd74e1 	GTID	last_committed=5	sequence_number=6	rbr_only=no	original_committed_timestamp=1799102883635602	immediate_commit_timestamp=1799102883635602	transaction_length=451
# original_commit_timestamp=1799102883635602 (2027-01-05 04:18:03.635602 XYZ)
# immediate_commit_timestamp=1799102883635602 (2027-01-05 04:18:03.635602 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883635602*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:6'/*!*/;
# at 1533
#270105  4:18:03 server id 1  end_log_pos 1638 CRC32 0xe0070e74 	Query	thread_id=11	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA START X'676f6f64',X'62',7
/*!*/;
# at 1638
#270105  4:18:03 server id 1  end_log_pos 1768 CRC32 0xf5fda3a9 	Query	thread_id=11	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
INSERT INTO a VALUES ('x
XA COMMIT X''00'',X'''',1
')
/*!*/;
# at 1768
#270105  4:18:03 server id 1  end_log_pos 1864 CRC32 0x3887d8a3 	Query	thread_id=11	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA END X'676f6f64',X'62',7
/*!*/;
# at 1864
#270105  4:18:03 server id 1  end_log_pos 1905 CRC32 0x57202bb4 	XA PREPARE X'676f6f64',X'62',7
XA PREPARE X'676f6f64',X'62',7
/*!*/;
# at 1905
#270105  4:18:03 server id 1  end_log_pos 1982 CRC32 0x3b367737 	GTID	last_committed=6	sequence_number=7	rbr_only=no	original_committed_timestamp=1799102883639156	immediate_commit_timestamp=1799102883639156	transaction_length=176
# original_commit_timestamp=1799102883639156 (2027-01-05 04:18:03.639156 XYZ)
# immediate_commit_timestamp=1799102883639156 (2027-01-05 04:18:03.639156 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883639156*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:7'/*!*/;
# at 1982
#270105  4:18:03 server id 1  end_log_pos 2081 CRC32 0xcb75d1f4 	Query	thread_id=11	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA COMMIT X'676f6f64',X'62',7
/*!*/;
# at 2081
#270105  4:18:03 server id 1  end_log_pos 2160 CRC32 0x2ae1e342 	GTID	last_committed=7	sequence_number=8	rbr_only=yes	original_committed_timestamp=1799102883646721	immediate_commit_timestamp=1799102883646721	transaction_length=491
/*!50718 SET TRANSACTION ISOLATION LEVEL READ COMMITTED*//*!*/;
# original_commit_timestamp=1799102883646721 (2027-01-05 04:18:03.646721 XYZ)
# immediate_commit_timestamp=1799102883646721 (2027-01-05 04:18:03.646721 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883646721*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:8'/*!*/;
# at 2160
#270105  4:18:03 server id 1  end_log_pos 2254 CRC32 0x98d37f4b 	Query	thread_id=12	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA START X'6f6e65',X'',1
/*!*/;
# at 2254
#270105  4:18:03 server id 1  end_log_pos 2331 CRC32 0x6390a644 	Rows_query
# INSERT INTO a VALUES ('x
# XA COMMIT X''00'',X'''',1
# ')
# at 2331
#270105  4:18:03 server id 1  end_log_pos 2379 CRC32 0xe7691785 	Table_map: `test`.`a` mapped to number 109
# has_generated_invisible_primary_key=0
# at 2379
#270105  4:18:03 server id 1  end_log_pos 2441 CRC32 0x9c6bf25d 	Write_rows: table id 109 flags: STMT_END_F USE_SQL_FOREIGN_KEY_F
### INSERT INTO `test`.`a`
### SET
###   @1='x\nXA COMMIT X\'00\',X\'\',1\n' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# at 2441
#270105  4:18:03 server id 1  end_log_pos 2533 CRC32 0x4e772cab 	Query	thread_id=12	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA END X'6f6e65',X'',1
/*!*/;
# at 2533
#270105  4:18:03 server id 1  end_log_pos 2572 CRC32 0x668db9c4 	XA PREPARE X'6f6e65',X'',1
XA COMMIT X'6f6e65',X'',1 ONE PHASE
/*!*/;
# at 2572
#270105  4:18:03 server id 1  end_log_pos 2651 CRC32 0xea7c10c9 	GTID	last_committed=8	sequence_number=9	rbr_only=yes	original_committed_timestamp=1799102883652667	immediate_commit_timestamp=1799102883652667	transaction_length=486
/*!50718 SET TRANSACTION ISOLATION LEVEL READ COMMITTED*//*!*/;
# original_commit_timestamp=1799102883652667 (2027-01-05 04:18:03.652667 XYZ)
# immediate_commit_timestamp=1799102883652667 (2027-01-05 04:18:03.652667 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102883652667*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:9'/*!*/;
# at 2651
#270105  4:18:03 server id 1  end_log_pos 2743 CRC32 0x52f5444e 	Query	thread_id=13	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA START X'00ff',X'',1
/*!*/;
# at 2743
#270105  4:18:03 server id 1  end_log_pos 2820 CRC32 0x53abb5ce 	Rows_query
# INSERT INTO a VALUES ('x
# XA COMMIT X''00'',X'''',1
# ')
# at 2820
#270105  4:18:03 server id 1  end_log_pos 2868 CRC32 0x26caa499 	Table_map: `test`.`a` mapped to number 109
# has_generated_invisible_primary_key=0
# at 2868
#270105  4:18:03 server id 1  end_log_pos 2930 CRC32 0x5365d970 	Write_rows: table id 109 flags: STMT_END_F USE_SQL_FOREIGN_KEY_F
### INSERT INTO `test`.`a`
### SET
###   @1='x\nXA COMMIT X\'00\',X\'\',1\n' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# at 2930
#270105  4:18:03 server id 1  end_log_pos 3020 CRC32 0x88d3fe5a 	Query	thread_id=13	exec_time=0	error_code=0
SET TIMESTAMP=1799102883/*!*/;
XA END X'00ff',X'',1
/*!*/;
# at 3020
#270105  4:18:03 server id 1  end_log_pos 3058 CRC32 0xbee15a6b 	XA PREPARE X'00ff',X'',1
XA PREPARE X'00ff',X'',1
/*!*/;
ROLLBACK /* added by mysqlbinlog */ /*!*/;
SET @@SESSION.GTID_NEXT= 'AUTOMATIC' /* added by mysqlbinlog */ /*!*/;
# at 4
#270105  4:18:05 server id 1  end_log_pos 127 CRC32 0x28eb654c 	Start: binlog v 4, server v 9.6.0 created 270105  4:18:05 at startup
# Warning: this binlog is either in use or was not closed properly.
ROLLBACK/*!*/;
# at 127
#270105  4:18:05 server id 1  end_log_pos 198 CRC32 0xd764959b 	Previous-GTIDs
# e2504eca-0890-11f2-97c7-02fc00000001:1-9
# at 198
#270105  4:18:05 server id 1  end_log_pos 275 CRC32 0x164614c3 	GTID	last_committed=0	sequence_number=1	rbr_only=no	original_committed_timestamp=1799102885826211	immediate_commit_timestamp=1799102885826211	transaction_length=191
# original_commit_timestamp=1799102885826211 (2027-01-05 04:18:05.826211 XYZ)
# immediate_commit_timestamp=1799102885826211 (2027-01-05 04:18:05.826211 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102885826211*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:10'/*!*/;
# at 275
#270105  4:18:05 server id 1  end_log_pos 389 CRC32 0xad6ce8d9 	Query	thread_id=6	exec_time=0	error_code=0
SET TIMESTAMP=1799102885/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=224,@@session.collation_connection=224,@@session.collation_server=224/*!*/;
/*!80016 SET @@session.default_table_encryption=0*//*!*/;
CREATE DATABASE IF NOT EXISTS test;
/*!*/;
# at 389
#270105  4:18:05 server id 1  end_log_pos 468 CRC32 0x8754a70d 	GTID	last_committed=1	sequence_number=2	rbr_only=no	original_committed_timestamp=1799102885832315	immediate_commit_timestamp=1799102885832315	transaction_length=324
# original_commit_timestamp=1799102885832315 (2027-01-05 04:18:05.832315 XYZ)
# immediate_commit_timestamp=1799102885832315 (2027-01-05 04:18:05.832315 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102885832315*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:11'/*!*/;
# at 468
#270105  4:18:05 server id 1  end_log_pos 713 CRC32 0x58938472 	Query	thread_id=6	exec_time=0	error_code=0	Xid = 3
SET TIMESTAMP=1799102885/*!*/;
CREATE USER IF NOT EXISTS 'tester'@'localhost' IDENTIFIED WITH 'caching_sha2_password' AS '$A$00A$Itd#	Y>Q(P^dn !Um6YidXcPl6BsAK89j2D0FtX6YkWDP5G.WPlXWssfcU6'
/*!*/;
# at 713
#270105  4:18:05 server id 1  end_log_pos 790 CRC32 0xd5a0dbe4 	GTID	last_committed=2	sequence_number=3	rbr_only=no	original_committed_timestamp=1799102885847234	immediate_commit_timestamp=1799102885847234	transaction_length=232
# original_commit_timestamp=1799102885847234 (2027-01-05 04:18:05.847234 XYZ)
# immediate_commit_timestamp=1799102885847234 (2027-01-05 04:18:05.847234 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102885847234*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:12'/*!*/;
# at 790
#270105  4:18:05 server id 1  end_log_pos 945 CRC32 0x605e7b5a 	Query	thread_id=6	exec_time=0	error_code=0	Xid = 4
SET TIMESTAMP=1799102885/*!*/;
GRANT ALL PRIVILEGES ON *.* TO 'tester'@'localhost' WITH GRANT OPTION
/*!*/;
# at 945
#270105  4:18:05 server id 1  end_log_pos 1022 CRC32 0xd56616aa 	GTID	last_committed=3	sequence_number=4	rbr_only=no	original_committed_timestamp=1799102885853542	immediate_commit_timestamp=1799102885853542	transaction_length=172
# original_commit_timestamp=1799102885853542 (2027-01-05 04:18:05.853542 XYZ)
# immediate_commit_timestamp=1799102885853542 (2027-01-05 04:18:05.853542 XYZ)
/*!80001 SET @@session.original_commit_timestamp=1799102885853542*//*!*/;
/*!80014 SET @@session.original_server_version=90600*//*!*/;
/*!80014 SET @@session.immediate_server_version=90600*//*!*/;
SET @@SESSION.GTID_NEXT= 'e2504eca-0890-11f2-97c7-02fc00000001:13'/*!*/;
# at 1022
#270105  4:18:05 server id 1  end_log_pos 1117 CRC32 0x622ab4b0 	Query	thread_id=10	exec_time=0	error_code=0
SET TIMESTAMP=1799102885/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=45,@@session.collation_connection=45,@@session.collation_server=224/*!*/;
XA ROLLBACK X'00ff',X'',1
/*!*/;
SET @@SESSION.GTID_NEXT= 'AUTOMATIC' /* added by mysqlbinlog */ /*!*/;
DELIMITER ;
# End of log file
/*!50003 SET COMPLETION_TYPE=@OLD_COMPLETION_TYPE*/;
/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=0*/;
