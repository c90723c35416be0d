package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"muster/internal/run"
)

// slackMessage is what Slack's incoming webhooks take, and those of Mattermost and others.
type slackMessage struct {
	Text string `json:"text"`
	// Without markup and previews, a machine's text stays text.
	Markup      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
}

// slackEscape keeps a machine's text from becoming a link, or a mention such as <!channel> or @all.
var slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

func slackForm(plain []byte) ([]byte, error) {
	var notice run.Notice
	if err := json.Unmarshal(plain, &notice); err != nil {
		return nil, err
	}
	return json.Marshal(slackMessage{Text: slackEscape.Replace(describe(notice))})
}

func describe(n run.Notice) string {
	if b := n.Data.Batch; b != nil {
		text := fmt.Sprintf("Batch %s (%s) is %s: %d finished, %d failed and %d skipped, of %d.", b.ID, b.Selection, b.State, b.Finished, b.Failed, b.Skipped, b.Total)
		if b.Reason != "" {
			text += " The reason: " + b.Reason + "."
		}
		return text
	}
	node := cmp.Or(n.Data.Node.Name, n.Data.Node.UUID)
	switch n.Type {
	case run.VerdictChanged:
		return fmt.Sprintf("The verdict of %s has changed from %s to %s.", node, n.Data.Verdict.From, n.Data.Verdict.To)
	case run.RunFailed:
		return fmt.Sprintf("The inspection of %s failed: %.1000s", node, n.Data.Run.Error)
	default:
		return fmt.Sprintf("The inspection of %s finished.", node)
	}
}
