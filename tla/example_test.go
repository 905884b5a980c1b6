package tla_test

import (
	"fmt"
	"log"

	"github.com/lockstep/lockstep/tla"
)

func ExampleSuite_Record() {
	suite := tla.Embedded()
	config, err := suite.Config("atomic-commit")
	if err != nil {
		log.Fatal(err)
	}
	record, err := suite.Record(config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Module, record.Verdict, record.States)
	// Output: AtomicCommit valid 34
}
