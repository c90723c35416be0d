package outofband

import (
	"errors"
	"io/fs"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

// withPassword returns the node with its BMC's password in the clear. Ironic shows only stars for it.
func (r Reader) withPassword(n node.Node, driver string) (node.Node, error) {
	key := driver + "_password"
	if n.DriverInfo[key] != secret.Masked {
		return n, nil
	}
	username, _ := n.DriverInfo[driver+"_username"].(string)
	password, err := r.findPassword(n, passwordFiles(n, username))
	if err != nil {
		return n, protocol.Password.Mark(fault.Invalid.Wrap(err))
	}
	n = n.Clone()
	n.DriverInfo[key] = password
	return n, nil
}

// passwordFiles lists the files that may hold a node's password, the most particular first.
func passwordFiles(n node.Node, username string) []string {
	files := []string{"bmc-node-" + n.UUID}
	if n.Name != "" {
		files = append(files, "bmc-node-"+n.Name)
	}
	if username != "" {
		files = append(files, "bmc-user-"+username)
	}
	return append(files, "bmc")
}

func (r Reader) findPassword(n node.Node, files []string) (string, error) {
	const hidden = "Muster has no password for the BMC of node %s, as Ironic hides it: "
	if r.SecretsDir == "" {
		return "", fault.Invalid.Errorf(hidden+"set policies.secrets_dir, and put it there in one of the files %s", n.Label(), strings.Join(files, ", "))
	}
	for _, name := range files {
		password, err := secret.ReadNamed(r.SecretsDir, name)
		if !errors.Is(err, fs.ErrNotExist) {
			return password, err
		}
	}
	return "", fault.Invalid.Errorf(hidden+"policies.secrets_dir has none of the files %s", n.Label(), strings.Join(files, ", "))
}
