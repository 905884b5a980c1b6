/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=1*/;
/*!40019 SET @@session.max_delayed_threads=0*/;
/*!50003 SET @OLD_COMPLETION_TYPE=@@COMPLETION_TYPE,COMPLETION_TYPE=0*/;
DELIMITER /*!*/;
# at 4
#270105  4:17:56 server id 1  end_log_pos 256 CRC32 0xd84c59d5 	Start: binlog v 4, server v 10.11.19-MariaDB-0+deb12u1-log created 270105  4:17:56 at startup
# Warning: this binlog is either in use or was not closed properly.
ROLLBACK/*!*/;
# at 256
#270105  4:17:56 server id 1  end_log_pos 285 CRC32 0x727946ad 	Gtid list []
# at 285
#270105  4:17:56 server id 1  end_log_pos 325 CRC32 0x984d7c08 	Binlog checkpoint binlog.000001
# at 325
#270105  4:17:56 server id 1  end_log_pos 367 CRC32 0x1e4a8b6f 	GTID 0-1-1 ddl
/*M!100101 SET @@session.skip_parallel_replication=0*//*!*/;
/*M!100001 SET @@session.gtid_domain_id=0*//*!*/;
/*M!100001 SET @@session.server_id=1*//*!*/;
/*M!100001 SET @@session.gtid_seq_no=1*//*!*/;
# at 367
#270105  4:17:56 server id 1  end_log_pos 469 CRC32 0x477e94a4 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
SET @@session.pseudo_thread_id=4/*!*/;
SET @@session.foreign_key_checks=1, @@session.sql_auto_is_null=0, @@session.unique_checks=1, @@session.autocommit=1, @@session.check_constraint_checks=1, @@session.sql_if_exists=0, @@session.explicit_defaults_for_timestamp=1, @@session.system_versioning_insert_history=0/*!*/;
SET @@session.sql_mode=1411383296/*!*/;
SET @@session.auto_increment_increment=1, @@session.auto_increment_offset=1/*!*/;
/*!\C latin1 *//*!*/;
SET @@session.character_set_client=latin1,@@session.collation_connection=8,@@session.collation_server=8/*!*/;
SET @@session.lc_time_names=0/*!*/;
SET @@session.collation_database=DEFAULT/*!*/;
CREATE DATABASE IF NOT EXISTS test;
/*!*/;
# at 469
#270105  4:17:56 server id 1  end_log_pos 511 CRC32 0x48211b1b 	GTID 0-1-2 ddl
/*M!100001 SET @@session.gtid_seq_no=2*//*!*/;
# at 511
#270105  4:17:56 server id 1  end_log_pos 645 CRC32 0x6d296555 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
CREATE USER IF NOT EXISTS tester@localhost IDENTIFIED BY 's3cret-Pa55';
/*!*/;
# at 645
#270105  4:17:56 server id 1  end_log_pos 687 CRC32 0x24e78efc 	GTID 0-1-3 ddl
/*M!100001 SET @@session.gtid_seq_no=3*//*!*/;
# at 687
#270105  4:17:56 server id 1  end_log_pos 805 CRC32 0x008284b4 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
GRANT ALL ON *.* TO tester@localhost WITH GRANT OPTION;
/*!*/;
# at 805
#270105  4:17:56 server id 1  end_log_pos 847 CRC32 0x49d58406 	GTID 0-1-4 ddl
/*M!100001 SET @@session.gtid_seq_no=4*//*!*/;
# at 847
#270105  4:17:56 server id 1  end_log_pos 949 CRC32 0x6797c056 	Query	thread_id=6	exec_time=0	error_code=0	xid=4
use `test`/*!*/;
SET TIMESTAMP=1799102876/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=utf8mb4,@@session.collation_connection=45,@@session.collation_server=8/*!*/;
CREATE TABLE a (note TEXT)
/*!*/;
# at 949
#270105  4:17:56 server id 1  end_log_pos 991 CRC32 0xf68f04b8 	GTID 0-1-5 trans
/*M!100001 SET @@session.gtid_seq_no=5*//*!*/;
START TRANSACTION
/*!*/;
# at 991
# at 1055
#270105  4:17:56 server id 1  end_log_pos 1055 CRC32 0xf25e60a7 	Annotate_rows:
#Q> INSERT /* txn=alone */ INTO a VALUES ('')
#270105  4:17:56 server id 1  end_log_pos 1100 CRC32 0xb0a16fcd 	Table_map: `test`.`a` mapped to number 18
# at 1100
#270105  4:17:56 server id 1  end_log_pos 1136 CRC32 0xce862664 	Write_rows: table id 18 flags: STMT_END_F
### INSERT INTO `test`.`a`
### SET
###   @1='' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# Number of rows: 1
# at 1136
#270105  4:17:56 server id 1  end_log_pos 1167 CRC32 0xadb801a4 	Xid = 7
COMMIT/*!*/;
# at 1167
#270105  4:17:56 server id 1  end_log_pos 1216 CRC32 0x26b64b69 	GTID 0-1-6 trans
/*M!100001 SET @@session.gtid_seq_no=6*//*!*/;
XA START X'676f6f64',X'62',7/*!*/;
# at 1216
#270105  4:17:56 server id 1  end_log_pos 1336 CRC32 0xdfd7ce57 	Query	thread_id=7	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
INSERT INTO a VALUES ('x
XA COMMIT X''00'',X'''',1
')
/*!*/;
# at 1336
#270105  4:17:56 server id 1  end_log_pos 1429 CRC32 0xe83e3c4d 	Query	thread_id=7	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
XA END X'676f6f64',X'62',7
/*!*/;
# at 1429
#270105  4:17:56 server id 1  end_log_pos 1470 CRC32 0x7c16dd2d 	XID = X'676f6f64',X'62',7
XA PREPARE X'676f6f64',X'62',7
/*!*/;
# at 1470
#270105  4:17:56 server id 1  end_log_pos 1517 CRC32 0x92e71d0f 	GTID 0-1-7 trans
/*M!100001 SET @@session.gtid_seq_no=7*//*!*/;
# at 1517
#270105  4:17:56 server id 1  end_log_pos 1613 CRC32 0xb7cf97cf 	Query	thread_id=7	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
XA COMMIT X'676f6f64',X'62',7
/*!*/;
# at 1613
#270105  4:17:56 server id 1  end_log_pos 1655 CRC32 0x18888327 	GTID 0-1-8 trans
/*M!100001 SET @@session.gtid_seq_no=8*//*!*/;
START TRANSACTION
/*!*/;
# at 1655
# at 1731
#270105  4:17:56 server id 1  end_log_pos 1731 CRC32 0x5e4e9d9c 	Annotate_rows:
#Q> INSERT INTO a VALUES ('x
#Q> XA COMMIT X''00'',X'''',1
#Q> ')
#270105  4:17:56 server id 1  end_log_pos 1776 CRC32 0x91dfb923 	Table_map: `test`.`a` mapped to number 18
# at 1776
#270105  4:17:56 server id 1  end_log_pos 1836 CRC32 0x6a05c86a 	Write_rows: table id 18 flags: STMT_END_F
### INSERT INTO `test`.`a`
### SET
###   @1='x\x0aXA COMMIT X'00',X'',1\x0a' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# Number of rows: 1
# at 1836
#270105  4:17:56 server id 1  end_log_pos 1867 CRC32 0x71c0c2ce 	Xid = 17
COMMIT/*!*/;
# at 1867
#270105  4:17:56 server id 1  end_log_pos 1913 CRC32 0x9f961f92 	GTID 0-1-9 trans
/*M!100001 SET @@session.gtid_seq_no=9*//*!*/;
XA START X'00ff',X'',1/*!*/;
# at 1913
# at 1989
#270105  4:17:56 server id 1  end_log_pos 1989 CRC32 0xb8508868 	Annotate_rows:
#Q> INSERT INTO a VALUES ('x
#Q> XA COMMIT X''00'',X'''',1
#Q> ')
#270105  4:17:56 server id 1  end_log_pos 2034 CRC32 0xfc385858 	Table_map: `test`.`a` mapped to number 18
# at 2034
#270105  4:17:56 server id 1  end_log_pos 2094 CRC32 0x3cf78323 	Write_rows: table id 18 flags: STMT_END_F
### INSERT INTO `test`.`a`
### SET
###   @1='x\x0aXA COMMIT X'00',X'',1\x0a' /* BLOB/TEXT meta=2 nullable=1 is_null=0 */
# Number of rows: 1
# at 2094
#270105  4:17:56 server id 1  end_log_pos 2181 CRC32 0xe88b653e 	Query	thread_id=9	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
XA END X'00ff',X'',1
/*!*/;
# at 2181
#270105  4:17:56 server id 1  end_log_pos 2219 CRC32 0x7a53d0c2 	XID = X'00ff',X'',1
XA PREPARE X'00ff',X'',1
/*!*/;
DELIMITER ;
DELIMITER /*!*/;
# at 4
#270105  4:17:56 server id 1  end_log_pos 256 CRC32 0xd84c59d5 	Start: binlog v 4, server v 10.11.19-MariaDB-0+deb12u1-log created 270105  4:17:56 at startup
# Warning: this binlog is either in use or was not closed properly.
ROLLBACK/*!*/;
# at 256
#270105  4:17:56 server id 1  end_log_pos 299 CRC32 0xc931d4cb 	Gtid list [0-1-9]
# at 299
#270105  4:17:56 server id 1  end_log_pos 339 CRC32 0xedfcd984 	Binlog checkpoint binlog.000002
# at 339
#270105  4:17:56 server id 1  end_log_pos 381 CRC32 0x7ccc1170 	GTID 0-1-10 ddl
/*M!100101 SET @@session.skip_parallel_replication=0*//*!*/;
/*M!100001 SET @@session.gtid_domain_id=0*//*!*/;
/*M!100001 SET @@session.server_id=1*//*!*/;
/*M!100001 SET @@session.gtid_seq_no=10*//*!*/;
# at 381
#270105  4:17:56 server id 1  end_log_pos 483 CRC32 0x6d2d01d3 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
SET @@session.pseudo_thread_id=4/*!*/;
SET @@session.foreign_key_checks=1, @@session.sql_auto_is_null=0, @@session.unique_checks=1, @@session.autocommit=1, @@session.check_constraint_checks=1, @@session.sql_if_exists=0, @@session.explicit_defaults_for_timestamp=1, @@session.system_versioning_insert_history=0/*!*/;
SET @@session.sql_mode=1411383296/*!*/;
SET @@session.auto_increment_increment=1, @@session.auto_increment_offset=1/*!*/;
/*!\C latin1 *//*!*/;
SET @@session.character_set_client=latin1,@@session.collation_connection=8,@@session.collation_server=8/*!*/;
SET @@session.lc_time_names=0/*!*/;
SET @@session.collation_database=DEFAULT/*!*/;
CREATE DATABASE IF NOT EXISTS test;
/*!*/;
# at 483
#270105  4:17:56 server id 1  end_log_pos 525 CRC32 0xa024ca4b 	GTID 0-1-11 ddl
/*M!100001 SET @@session.gtid_seq_no=11*//*!*/;
# at 525
#270105  4:17:56 server id 1  end_log_pos 659 CRC32 0xd0884071 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
CREATE USER IF NOT EXISTS tester@localhost IDENTIFIED BY 's3cret-Pa55';
/*!*/;
# at 659
#270105  4:17:56 server id 1  end_log_pos 701 CRC32 0xaf091901 	GTID 0-1-12 ddl
/*M!100001 SET @@session.gtid_seq_no=12*//*!*/;
# at 701
#270105  4:17:56 server id 1  end_log_pos 819 CRC32 0x11518609 	Query	thread_id=4	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
GRANT ALL ON *.* TO tester@localhost WITH GRANT OPTION;
/*!*/;
# at 819
#270105  4:17:56 server id 1  end_log_pos 863 CRC32 0xcdb31cb6 	GTID 0-1-13 trans
/*M!100001 SET @@session.gtid_seq_no=13*//*!*/;
# at 863
#270105  4:17:56 server id 1  end_log_pos 955 CRC32 0x9322d7e5 	Query	thread_id=6	exec_time=0	error_code=0	xid=0
SET TIMESTAMP=1799102876/*!*/;
/*!\C utf8mb4 *//*!*/;
SET @@session.character_set_client=utf8mb4,@@session.collation_connection=45,@@session.collation_server=8/*!*/;
XA ROLLBACK X'00ff',X'',1
/*!*/;
DELIMITER ;
# End of log file
ROLLBACK /* added by mysqlbinlog */;
/*!50003 SET COMPLETION_TYPE=@OLD_COMPLETION_TYPE*/;
/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=0*/;
