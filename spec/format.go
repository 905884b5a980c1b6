package spec

import (
	"encoding/json"
	"fmt"
	"strings"
)

// String puts the event on one line: "K: vote t1 yes".
func (e Event) String() string {
	if e.Node == "" {
		return e.Action()
	}
	return string(e.Node) + ": " + e.Action()
}

// Action is String without the node: "vote t1 yes".
func (e Event) Action() string {
	words := []string{e.Kind.String()}
	for _, word := range []string{string(e.Txn), string(e.Lock), e.Mode.String(), e.Vote.String(), e.Outcome.String()} {
		if word != "" {
			words = append(words, word)
		}
	}
	if e.Kind == EventBegin {
		words = append(words, fmt.Sprint(e.Participants))
	}
	if e.Presume != 0 {
		words = append(words, "presume", e.Presume.String())
	}
	if e.Prepared != nil {
		words = append(words, "prepared", fmt.Sprint(e.Prepared))
	}
	return strings.Join(words, " ")
}

// MarshalJSON gives the event's line in a history.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Kind == EventBegin && e.Participants == nil {
		e.Participants = []Node{}
	}
	return json.Marshal(struct {
		Node         Node   `json:"node,omitzero"`
		Event        string `json:"event"`
		Txn          Txn    `json:"txn,omitzero"`
		Participants []Node `json:"participants,omitzero"`
		Presume      string `json:"presume,omitzero"`
		Vote         string `json:"vote,omitzero"`
		Outcome      string `json:"outcome,omitzero"`
		Prepared     []Txn  `json:"prepared,omitzero"`
		Lock         Lock   `json:"lock,omitzero"`
		Mode         string `json:"mode,omitzero"`
	}{
		e.Node, e.Kind.String(), e.Txn, e.Participants, e.Presume.String(), e.Vote.String(), e.Outcome.String(),
		e.Prepared, e.Lock, e.Mode.String(),
	})
}
