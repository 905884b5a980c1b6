package twopc

import (
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
)

// The actions. The strawman has the first four.
const (
	receiveRequest model.Action = iota
	receiveCommit
	receiveReply
	giveUp
	receiveVote
	decideAbort
	resendCommit
	answerInquiry
	receiveAck
	receivePrepare
	receiveAbort
	inquire
	answerPeer
	forget
	crashCoordinator
	recoverCoordinator
	crashParticipant
	recoverParticipant
	lose
)

var allActionNames = []string{
	"ReceiveRequest", "ReceiveCommit", "ReceiveReply", "GiveUp",
	"ReceiveVote", "DecideAbort", "ResendCommit", "AnswerInquiry", "ReceiveAck",
	"ReceivePrepare", "ReceiveAbort", "Inquire", "AnswerPeer", "Forget",
	"CrashCoordinator", "RecoverCoordinator", "CrashParticipant", "RecoverParticipant", "Lose",
}

// actionNames leaves out the faults that are switched off, where it can, so that
// nobody is warned that they never happen.
func actionNames(options ModelOptions) []string {
	switch {
	case options.Losses > 0:
		return allActionNames
	case options.Crashes > 0:
		return allActionNames[:lose]
	default:
		return allActionNames[:crashCoordinator]
	}
}

var deliveryActions = map[twopc.MessageKind]model.Action{
	twopc.Request: receiveRequest, twopc.Vote: receiveVote, twopc.Ack: receiveAck, twopc.Reply: receiveReply,
	twopc.Prepare: receivePrepare, twopc.Commit: receiveCommit, twopc.Abort: receiveAbort, twopc.Query: answerPeer,
	// The protocol ignores what is left of answers. If it did not, the mirror would show it.
	twopc.Answer: answerPeer,
}

// label names the handler that an input runs. The client never crashes.
func label(before, _ *view, in input) (model.Action, bool) {
	pick := func(onCoordinator, onParticipant model.Action) model.Action {
		if before.name == coordinatorName {
			return onCoordinator
		}
		return onParticipant
	}
	switch {
	case in.Kind == cluster.Lose:
		return lose, true
	case in.Kind == cluster.Crash || in.Torn > 0:
		return pick(crashCoordinator, crashParticipant), before.name != clientName
	case in.Kind == cluster.Restart:
		return pick(recoverCoordinator, recoverParticipant), true
	case in.Kind == cluster.Timeout:
		return timeoutAction(before), true
	case in.Message.Kind == twopc.Vote && before.Phase != twopc.Collecting:
		return answerInquiry, true
	default:
		return deliveryActions[effectiveKind(in.Message)], true
	}
}

func timeoutAction(v *view) model.Action {
	switch {
	case v.name == clientName:
		return giveUp
	case v.Phase == twopc.Collecting:
		return decideAbort
	case v.name == coordinatorName:
		return resendCommit
	case v.Phase == twopc.Prepared:
		return inquire
	default:
		return forget
	}
}
