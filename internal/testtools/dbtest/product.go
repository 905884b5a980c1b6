//go:build linux

package dbtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	_ "github.com/go-sql-driver/mysql" // Registers "mysql".
	_ "github.com/jackc/pgx/v5/stdlib" // Registers "pgx".
)

// Product is a kind of server.
type Product string

// The products. MySQL is found in the folder $LOCKSTEP_MYSQL, which holds
// bin/mysqld; the others on the PATH or where Debian puts them.
const (
	Postgres Product = "PostgreSQL"
	MariaDB  Product = "MariaDB"
	MySQL    Product = "MySQL"
)

const mysqlFolderVariable = "LOCKSTEP_MYSQL"

// InnoDBs lists MariaDB, and MySQL too if $LOCKSTEP_MYSQL is set.
func InnoDBs() []Product {
	if os.Getenv(mysqlFolderVariable) == "" {
		return []Product{MariaDB}
	}
	return []Product{MariaDB, MySQL}
}

const innodbAccount = "CREATE DATABASE IF NOT EXISTS " + database + ";\n" +
	"CREATE USER IF NOT EXISTS " + user + "@localhost IDENTIFIED BY '" + Password + "';\n" +
	"GRANT ALL ON *.* TO " + user + "@localhost WITH GRANT OPTION;\n"

// URL is the server's address as "lockstep db" takes it.
func (s *Server) URL() string { return s.URLAs(user) }

// URLAs is URL for another user, whom the test has created with the same Password.
func (s *Server) URLAs(name string) string {
	if s.Product == Postgres {
		return "postgres://" + name + ":" + Password + "@/postgres?port=5432&host=" + s.dir
	}
	return "mysql://" + name + ":" + Password + "@/" + database + "?socket=" + s.path("socket")
}

func (s *Server) driver() (name, source string) {
	if s.Product == Postgres {
		return "pgx", s.URL()
	}
	return "mysql", user + ":" + Password + "@unix(" + s.path("socket") + ")/" + database
}

func (s *Server) initArgs() []string {
	switch s.Product {
	case Postgres:
		return []string{
			s.program("initdb"), "--pgdata=" + s.path("data"), "--username=" + user, "--auth=password",
			"--pwfile=" + s.path("password"), "--no-sync", "--no-locale", "--encoding=UTF8",
		}
	case MariaDB:
		return s.innodbArgs("mariadb-install-db", "--skip-test-db", "--innodb-log-file-size=8M")
	default:
		return s.innodbArgs("mysqld", "--initialize-insecure")
	}
}

// serveArgs turns syncing off. Kill leaves the page cache alone, so that would only cost time.
func (s *Server) serveArgs() []string {
	var args []string
	common := []string{"--skip-networking", "--socket=" + s.path("socket"), "--init-file=" + s.path("init.sql"), "--innodb-flush-log-at-trx-commit=2"}
	switch s.Product {
	case Postgres:
		args = []string{
			s.program("postgres"), "-D", s.path("data"), "--listen_addresses=", "--port=5432",
			"--unix_socket_directories=" + s.dir, "--max_prepared_transactions=100",
			"--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap",
			"--fsync=off",
		}
	case MariaDB:
		args = s.innodbArgs("mariadbd", append(common, "--innodb-log-file-size=8M")...)
	default:
		args = s.innodbArgs("mysqld", append(common, "--mysqlx=OFF", "--sync-binlog=0")...)
	}
	for _, setting := range s.settings {
		args = append(args, "--"+setting)
	}
	return args
}

func (s *Server) innodbArgs(program string, more ...string) []string {
	args := []string{
		s.program(program), "--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir,
		"--innodb-buffer-pool-size=32M",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return append(args, more...)
}

func (s *Server) program(name string) string {
	if s.Product == MySQL {
		if os.Getenv(mysqlFolderVariable) == "" {
			s.t.Fatalf("set $%s to the folder that holds bin/mysqld", mysqlFolderVariable)
		}
		return filepath.Join(os.Getenv(mysqlFolderVariable), "bin", name)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	slices.Reverse(debian)
	for _, candidate := range append(debian, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	s.t.Fatalf("%s is not installed: on Debian, apt-get install postgresql mariadb-server", name)
	return ""
}

// credential is whom the server runs as, if not as we do: PostgreSQL refuses root.
func (s *Server) credential() *syscall.Credential {
	const nobody = 65534
	if s.Product == Postgres && os.Geteuid() == 0 {
		return &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return nil
}

// lastSignal is the quickest way to end a server that leaves no process or
// shared memory behind.
func (s *Server) lastSignal() syscall.Signal {
	if s.Product == Postgres {
		return syscall.SIGQUIT
	}
	return syscall.SIGKILL
}

// childrenOf asks /proc, since each of PostgreSQL's children leaves its process group.
func childrenOf(parent int) []int {
	var children []int
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		status, _ := os.ReadFile(path)
		if bytes.Contains(status, []byte("\nPPid:\t"+strconv.Itoa(parent)+"\n")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			children = append(children, pid)
		}
	}
	return children
}
