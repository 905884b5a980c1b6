package server

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

const connectTimeout = 10 * time.Second

// Address says how to reach a server. It prints without its password.
type Address struct {
	postgres *pgconn.Config
	mysql    *mysql.Config
	shown    string
}

func (a Address) String() string { return a.shown }

// ParseAddress reads a postgres:// or mysql:// URL. No error quotes any of it,
// since in a malformed URL the password can be anywhere.
func ParseAddress(dsn string) (Address, error) {
	address, err := ParseServerAddress(dsn)
	if err == nil && address.mysql != nil && address.mysql.DBName == "" {
		return Address{}, errors.New("the URL names no database")
	}
	return address, err
}

// ParseServerAddress is like ParseAddress, but a mysql:// URL may leave out the database.
func ParseServerAddress(dsn string) (Address, error) {
	u, err := url.Parse(dsn)
	if err != nil || u.Opaque != "" || strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") || hasStrayPassword(u) {
		return Address{}, errMalformed
	}
	socket := cmp.Or(u.Query().Get("host"), u.Query().Get("socket"))
	address := Address{shown: u.Scheme + "://" + cmp.Or(u.Host, socket) + u.Path}
	switch u.Scheme {
	case "postgres", "postgresql":
		if address.postgres, err = pgconn.ParseConfig(dsn); err != nil {
			return Address{}, errors.New("PostgreSQL's driver rejects one of the URL's parameters, or a file that it names")
		}
	case "mysql", "mariadb":
		if address.mysql, err = mysqlConfig(u); err != nil {
			return Address{}, err
		}
	default:
		return Address{}, errMalformed
	}
	if u.Hostname() == "" && socket == "" {
		return Address{}, errors.New("the URL names no host, and no socket (?host=FOLDER for PostgreSQL, ?socket=FILE for MySQL)")
	}
	return address, nil
}

// hasStrayPassword reports whether a wrong separator has put the password into a part of
// the URL that error messages show.
func hasStrayPassword(u *url.URL) bool {
	names := []string{u.Host, u.Path}
	for key, values := range u.Query() {
		if key != "password" {
			names = append(names, values...)
		}
	}
	return strings.Contains(strings.ToLower(strings.Join(names, " ")), "password=")
}

var errMalformed = errors.New("expected postgres://USER:PASSWORD@HOST:PORT/DATABASE or mysql://..., " +
	"with any @ / ? # % in the password percent-encoded")

func mysqlConfig(u *url.URL) (*mysql.Config, error) {
	config := mysql.NewConfig()
	password, _ := u.User.Password()
	config.User, config.Passwd = u.User.Username(), cmp.Or(password, os.Getenv("MYSQL_PWD"))
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.TLSConfig, config.Logger = "preferred", &mysql.NopLogger{}
	config.DBName = strings.TrimPrefix(u.Path, "/")
	query := u.Query()
	if query.Has("socket") {
		config.Net, config.Addr, config.TLSConfig = "unix", query.Get("socket"), ""
	}
	config.TLSConfig = cmp.Or(query.Get("tls"), config.TLSConfig)
	query.Del("socket")
	if query.Del("tls"); len(query) > 0 {
		return nil, errors.New("a mysql:// URL takes only the parameters socket and tls")
	}
	return config, nil
}
