package reports

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out"`
}

// junitProblem holds its message twice, since CI systems differ in which they show.
type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes each test of a check as a test case. One that is inconclusive is an error.
func JUnit(w io.Writer, check *analysis.CheckResult) error {
	describeCheck(check)
	suite := junitSuite{Name: "rmtfeat check", Tests: len(check.Tests), Output: Plain(check.Summary)}
	for _, test := range check.Tests {
		message := Plain(test.Message)
		c := junitCase{Class: "rmtfeat", Name: Plain(string(test.Name)), Output: message}
		switch test.Outcome {
		case gate.Fail:
			c.Failure = &junitProblem{message, message}
			suite.Failures++
		case gate.Inconclusive:
			c.Error = &junitProblem{message, message}
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, c)
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}
