openapi: 3.0.3
info:
  title: Muster Bare Metal API
  version: '1.96'
  description: The part of Ironic's API that inspection needs, versions 1.1 to 1.96. The header OpenStack-API-Version (baremetal 1.N) or X-OpenStack-Ironic-API-Version
    picks a version; without one it is 1.1. The /v1 prefix is optional. x-role is the least role that a route needs. With ironic.url set, only
    discovery, continue_inspection, events and the health routes are served.
servers: [{url: 'http://127.0.0.1:6385'}]
security: [{}, {basic: []}, {keystone: []}]
paths:
  /:
    get:
      summary: List the API versions
      x-role: anyone
      security: []
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [name, description, default_version, versions]
                properties:
                  name: {type: string}
                  description: {type: string}
                  default_version: {$ref: '#/components/schemas/Version'}
                  versions: {type: array, items: {$ref: '#/components/schemas/Version'}}
        default: {$ref: '#/components/responses/Error'}
  /v1:
    get:
      summary: List the resources
      x-role: anyone
      security: []
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [id, version, links]
                properties:
                  id: {type: string}
                  version: {$ref: '#/components/schemas/Version'}
                  links: {type: array, items: {$ref: '#/components/schemas/Link'}}
        default: {$ref: '#/components/responses/Error'}
  /v1/continue_inspection:
    post:
      summary: Take a ramdisk's report
      description: With no version the reply is the UUID. At 1.84 it is that of lookup, and node_uuid is allowed. Other versions, and every failed
        lookup, get 404.
      x-role: anyone
      security: []
      parameters:
      - name: node_uuid
        in: query
        description: The node that the ramdisk was told it is. It must agree with the report.
        schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Report'}, {type: object, required: [test_progress]}]}}}
      responses:
        '200':
          description: An order for tests, as /v1/continue of the introspection API gives it.
          content: {application/json: {schema: {type: object, required: [uuid, tests]}}}
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                anyOf:
                - {type: object, required: [uuid], properties: {uuid: {type: string}}}
                - {$ref: '#/components/schemas/Lookup'}
        default: {$ref: '#/components/responses/Error'}
  /v1/lookup:
    get:
      summary: Find the node of an agent that is being inspected
      x-role: anyone
      security: []
      parameters:
      - name: addresses
        in: query
        description: MACs, separated by commas.
        schema: {type: string}
      - name: node_uuid
        in: query
        description: It wins over the MACs.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Lookup'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/heartbeat/{node}:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Note that an agent is alive
      x-role: anyone
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [callback_url, agent_version, agent_token]
              properties:
                callback_url: {type: string}
                agent_version: {type: string}
                agent_token: {type: string}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/events:
    post:
      summary: Take a batch of Neutron's events (version 1.54 or later)
      description: One invalid event refuses the batch with 400. It is 404 when no event has a known MAC. With ironic.url set, events are only logged.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [events]
              properties:
                events:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [event, port_id, mac_address, status]
                    properties:
                      event: {type: string, enum: [network.bind_port, network.unbind_port, network.delete_port]}
                      port_id: {type: string, description: The UUID of the port in Neutron.}
                      mac_address: {type: string}
                      status: {type: string}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/drivers:
    get:
      summary: List the drivers
      x-role: reader
      parameters:
      - name: type
        in: query
        description: All drivers are dynamic.
        schema: {type: string, enum: [classic, dynamic]}
      - {name: detail, in: query, description: Show the interfaces., schema: {type: boolean}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [drivers]
                properties: {drivers: {type: array, items: {$ref: '#/components/schemas/Driver'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/drivers/{driver}:
    parameters: [{$ref: '#/components/parameters/driver'}]
    get:
      summary: Show a driver
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Driver'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/drivers/{driver}/properties:
    parameters: [{$ref: '#/components/parameters/driver'}]
    get:
      summary: Describe a driver's driver_info keys
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, additionalProperties: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes:
    post:
      summary: Enrol a node
      description: Only driver is required. The node starts in enroll, or below version 1.11 in available.
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: List the nodes
      x-role: reader
      parameters:
      - name: limit
        in: query
        description: The size of a page, at most 1000.
        schema: {type: integer, minimum: 1}
      - name: marker
        in: query
        description: The UUID of the last item seen.
        schema: {type: string}
      - name: sort_key
        in: query
        description: The field to sort by. The default is the order of creation.
        schema: {type: string}
      - name: sort_dir
        in: query
        description: The direction.
        schema: {type: string, enum: [asc, desc]}
      - name: fields
        in: query
        description: The fields to show, separated by commas.
        schema: {type: string}
      - {name: detail, in: query, description: Show every field., schema: {type: boolean}}
      - name: provision_state
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: driver
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: instance_uuid
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: chassis_uuid
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: resource_class
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: conductor_group
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: owner
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: lessee
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - name: shard
        in: query
        description: Only nodes with this value.
        schema: {type: string}
      - {name: parent_node, in: query, description: Only this node's children., schema: {type: string}}
      - {name: project, in: query, description: Only the nodes with this owner or lessee., schema: {type: string}}
      - name: maintenance
        in: query
        description: Only nodes that are, or are not, so.
        schema: {type: boolean}
      - name: auto_discovered
        in: query
        description: Only nodes that are, or are not, so.
        schema: {type: boolean}
      - name: retired
        in: query
        description: Only nodes that are, or are not, so.
        schema: {type: boolean}
      - name: associated
        in: query
        description: Only nodes that are, or are not, so.
        schema: {type: boolean}
      - name: sharded
        in: query
        description: Only nodes that are, or are not, so.
        schema: {type: boolean}
      - name: description_contains
        in: query
        description: Only nodes whose description has this text.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Nodes'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/detail:
    get:
      summary: List the nodes with every field; the parameters are those of /v1/nodes
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Nodes'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Show a node
      x-role: reader
      parameters:
      - name: fields
        in: query
        description: The fields to show, separated by commas.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Change a node
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Patch'}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Abort a node's run, then delete the node, its ports and its data
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/inventory:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: The data of the last successful inspection
      x-role: viewer
      parameters:
      - name: source
        in: query
        description: The default is the ramdisk's inventory if there is one, and else the BMC's.
        schema: {type: string, enum: [ramdisk, bmc]}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [inventory, plugin_data]
                properties: {inventory: {type: object}, plugin_data: {type: object}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/validate:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Check driver_info, without calling the BMC
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                additionalProperties:
                  type: object
                  required: [result]
                  properties: {result: {type: boolean, nullable: true}, reason: {type: string}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/states:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: The power and provision states
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/states/provision:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Apply a provision verb
      description: provide, adopt and deleted change only the state. inspect gets 400 with no-inspect, and deleted 403 on a protected node.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target]
              properties: {target: {type: string, enum: [manage, inspect, abort, provide, adopt, deleted]}}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/states/power:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Change the power
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target]
              properties:
                target: {type: string, enum: [power on, power off, rebooting, soft power off, soft rebooting]}
                timeout: {type: integer, description: 'Checked, but bmc.power_timeout applies.'}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/maintenance:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Enter maintenance
      x-role: admin
      requestBody:
        required: false
        content:
          application/json: {schema: {type: object, properties: {reason: {type: string, nullable: true}}}}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
    delete:
      summary: Leave maintenance
      x-role: admin
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/management/boot_device:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Ask the BMC for the boot device
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [boot_device, persistent]
                properties:
                  boot_device: {type: string, nullable: true}
                  persistent: {type: boolean, nullable: true}
        default: {$ref: '#/components/responses/Error'}
    put:
      summary: Set the boot device
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [boot_device]
              properties: {boot_device: {type: string}, persistent: {type: boolean}}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/management/boot_device/supported:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List the driver's boot devices
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [supported_boot_devices]
                properties: {supported_boot_devices: {type: array, items: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/traits:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List the traits
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [traits]
                properties: {traits: {type: array, items: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      summary: Replace the traits
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [traits]
              properties: {traits: {type: array, items: {type: string}}}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
    delete:
      summary: Remove all traits
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/traits/{trait}:
    parameters:
    - {$ref: '#/components/parameters/node'}
    - {$ref: '#/components/parameters/trait'}
    put:
      summary: Add a trait
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
    delete:
      summary: Remove a trait
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/nodes/{node}/ports:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List a node's ports
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Ports'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/ports/detail:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List a node's ports with every field
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Ports'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/portgroups:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List no port groups, as there are none
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [portgroups], properties: {portgroups: {type: array, items: {type: object}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/portgroups/detail:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List no port groups, as there are none
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [portgroups], properties: {portgroups: {type: array, items: {type: object}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/vifs:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List no VIFs, as Muster attaches none
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [vifs], properties: {vifs: {type: array, items: {type: object}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/children:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List the UUIDs of the nodes whose parent_node is this one
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [children], properties: {children: {type: array, items: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/history:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List the ends of a node's runs
      description: An admin also gets the node's entries of the audit trail. It takes limit, marker, sort_dir and detail.
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [history], properties: {history: {type: array, items: {$ref: '#/components/schemas/HistoryEvent'}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/history/{event}:
    parameters: [{$ref: '#/components/parameters/node'}, {name: event, in: path, required: true, schema: {type: string}}]
    get:
      summary: Show one event of a node's history
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/HistoryEvent'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/management/indicators:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: List the machine's locator light, if it has one
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [indicators], properties: {indicators: {type: array, items: {type: object}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes/{node}/management/indicators/{indicator}:
    parameters: [{$ref: '#/components/parameters/node'}, {name: indicator, in: path, required: true, schema: {type: string}}]
    get:
      summary: Read the locator light, which is named locator@chassis
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Indicator'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      summary: Switch the locator light
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Indicator'}}}}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/shards:
    get:
      summary: Count the nodes of each shard
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [shards], properties: {shards: {type: array, items: {type: object, properties: {name: {type: string}, count: {type: integer}}}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/inspection_rules:
    post:
      summary: Create an inspection rule (1.96)
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/InspectionRule'}}}}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {$ref: '#/components/schemas/InspectionRule'}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: List the inspection rules, but for those of the policy source (1.96)
      x-role: reader
      parameters:
      - {name: limit, in: query, description: 'The size of a page, at most 1000.', schema: {type: integer, minimum: 1}}
      - {name: marker, in: query, description: The UUID of the last item seen., schema: {type: string}}
      - {name: sort_key, in: query, schema: {type: string, enum: [id, uuid, priority, phase, description, sensitive, created_at, updated_at]}}
      - {name: sort_dir, in: query, schema: {type: string, enum: [asc, desc]}}
      - {name: fields, in: query, description: 'The fields to show, separated by commas.', schema: {type: string}}
      - {name: detail, in: query, description: Show every field., schema: {type: boolean}}
      - {name: phase, in: query, schema: {type: string}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [inspection_rules]
                properties:
                  inspection_rules: {type: array, items: {$ref: '#/components/schemas/InspectionRule'}}
                  next: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/inspection_rules/{rule}:
    parameters: [{name: rule, in: path, required: true, description: A UUID., schema: {type: string}}]
    get:
      summary: Show an inspection rule (1.96)
      x-role: reader
      parameters:
      - {name: fields, in: query, description: 'The fields to show, separated by commas.', schema: {type: string}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/InspectionRule'}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Change an inspection rule (1.96)
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Patch'}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/InspectionRule'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Delete an inspection rule (1.96)
      x-role: admin
      responses:
        '204': {description: Deleted}
        default: {$ref: '#/components/responses/Error'}
  /v1/ports:
    post:
      summary: Create a port
      description: address and node_uuid are required. node_ident, a UUID or name, may replace node_uuid.
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Port'}}}}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {$ref: '#/components/schemas/Port'}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: List the ports
      x-role: reader
      parameters:
      - name: limit
        in: query
        description: The size of a page, at most 1000.
        schema: {type: integer, minimum: 1}
      - name: marker
        in: query
        description: The UUID of the last item seen.
        schema: {type: string}
      - name: sort_key
        in: query
        description: The field to sort by. The default is the order of creation.
        schema: {type: string}
      - name: sort_dir
        in: query
        description: The direction.
        schema: {type: string, enum: [asc, desc]}
      - name: fields
        in: query
        description: The fields to show, separated by commas.
        schema: {type: string}
      - {name: detail, in: query, description: Show every field., schema: {type: boolean}}
      - {name: shard, in: query, description: 'Only the ports of nodes in these shards, separated by commas.', schema: {type: string}}
      - {name: node, in: query, description: Only this node's ports., schema: {type: string}}
      - {name: node_uuid, in: query, description: 'The same, by UUID.', schema: {type: string}}
      - name: address
        in: query
        description: Only the port with this MAC.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Ports'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/ports/detail:
    get:
      summary: List the ports with every field; the parameters are those of /v1/ports
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Ports'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/ports/{port}:
    parameters: [{$ref: '#/components/parameters/port'}]
    get:
      summary: Show a port
      x-role: reader
      parameters:
      - name: fields
        in: query
        description: The fields to show, separated by commas.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Port'}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Change a port
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Patch'}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Port'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Delete a port
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /healthz:
    get:
      summary: The process is alive
      x-role: anyone
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /healthcheck:
    get:
      summary: /healthz, under OpenStack's name
      x-role: anyone
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /readyz:
    get:
      summary: The database and Temporal answer, and the process is not draining
      x-role: anyone
      security: []
      parameters:
      - name: exclude
        in: query
        description: A check to leave out.
        schema: {type: string, enum: [database, temporal]}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [ready, draining, checks]
                properties:
                  ready: {type: boolean}
                  draining: {type: boolean}
                  checks: {type: object, additionalProperties: {type: boolean}}
        '503':
          description: Not ready
          content:
            application/json:
              schema:
                type: object
                required: [ready, draining, checks]
                properties:
                  ready: {type: boolean}
                  draining: {type: boolean}
                  checks: {type: object, additionalProperties: {type: boolean}}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      summary: Prometheus metrics
      x-role: reader
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    keystone: {type: apiKey, in: header, name: X-Auth-Token}
  parameters:
    driver:
      name: driver
      in: path
      required: true
      description: The driver's name.
      schema: {type: string}
    node:
      name: node
      in: path
      required: true
      description: The node's UUID or name.
      schema: {type: string}
    port:
      name: port
      in: path
      required: true
      description: The port's UUID, or from version 1.88 its name.
      schema: {type: string}
    trait:
      name: trait
      in: path
      required: true
      description: A standard trait, or CUSTOM_ and then A-Z, 0-9 and _.
      schema: {type: string}
  responses:
    Error:
      description: 400 bad request, 401 no valid credentials, 403 wrong role, 404 not found, 406 unsupported version, 409 conflict or locked,
        413 body too large, 503 a peer is down.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    Error:
      type: object
      required: [error_message]
      properties:
        error_message: {type: string, description: 'JSON in a string, with faultcode, faultstring and debuginfo.'}
    Link:
      type: object
      required: [href, rel]
      properties: {href: {type: string}, rel: {type: string}}
    Report:
      type: object
      description: What ironic-python-agent posts, up to 16 MiB. Any key may be absent, null or of a neighbouring type; unknown keys are kept.
      properties:
        inventory: {type: object}
        root_disk: {type: object}
        boot_interface: {type: string, nullable: true}
        error: {type: string, nullable: true}
        logs: {type: string, description: A tar.gz in base64.}
    Version:
      type: object
      required: [id, status, min_version, version, links]
      properties:
        id: {type: string}
        status: {type: string}
        min_version: {type: string}
        version: {type: string}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Driver:
      type: object
      description: With ?fields= it has only those, and links.
      required: [links]
      properties:
        name: {type: string}
        hosts: {type: array, items: {type: string}}
        type: {type: string}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
        properties: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Node:
      type: object
      description: Ironic's other node fields up to version 1.96 are stored and shown too.
      properties:
        uuid: {type: string}
        name: {type: string, nullable: true}
        driver: {type: string}
        driver_info: {type: object, description: Secrets show as ******.}
        driver_internal_info: {type: object}
        properties: {type: object}
        extra: {type: object}
        traits: {type: array, items: {type: string}}
        network_interface: {type: string, nullable: true}
        auto_discovered: {type: boolean, description: Read-only.}
        shard: {type: string, nullable: true}
        parent_node: {type: string, nullable: true}
        disable_power_off: {type: boolean, description: 'From version 1.95. The machine is rebooted, and never switched off.'}
        provision_state: {type: string}
        target_provision_state: {type: string, nullable: true}
        power_state: {type: string, nullable: true}
        target_power_state: {type: string, nullable: true}
        last_error: {type: string, nullable: true}
        maintenance: {type: boolean}
        maintenance_reason: {type: string, nullable: true}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time, nullable: true}
        inspection_started_at: {type: string, format: date-time, nullable: true}
        inspection_finished_at: {type: string, format: date-time, nullable: true}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Port:
      type: object
      properties:
        uuid: {type: string}
        name: {type: string, nullable: true, description: From version 1.88.}
        address: {type: string}
        node_uuid: {type: string}
        pxe_enabled: {type: boolean}
        physical_network: {type: string, nullable: true}
        local_link_connection: {type: object}
        is_smartnic: {type: boolean}
        extra: {type: object}
        internal_info: {type: object}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time, nullable: true}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Nodes:
      type: object
      required: [nodes]
      properties:
        nodes: {type: array, items: {$ref: '#/components/schemas/Node'}}
        next: {type: string, description: 'The next page, if this one is full.'}
        nodes_links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Ports:
      type: object
      required: [ports]
      properties:
        ports: {type: array, items: {$ref: '#/components/schemas/Port'}}
        next: {type: string, description: 'The next page, if this one is full.'}
        ports_links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    HistoryEvent:
      type: object
      properties:
        uuid: {type: string}
        created_at: {type: string, format: date-time}
        severity: {type: string, enum: [INFO, WARNING, ERROR]}
        event: {type: string}
        event_type: {type: string, enum: [inspection, audit]}
        user: {type: string, nullable: true}
    Indicator:
      type: object
      required: [state]
      properties:
        state: {type: string, description: 'on or off. A BMC that does not tell shows unknown.'}
    InspectionRule:
      type: object
      properties:
        uuid: {type: string}
        description: {type: string, nullable: true, maxLength: 255}
        priority: {type: integer, minimum: 0, maximum: 9999}
        sensitive: {type: boolean, nullable: true}
        phase: {type: string, enum: [main]}
        conditions: {$ref: '#/components/schemas/InspectionRuleSteps'}
        actions: {$ref: '#/components/schemas/InspectionRuleSteps'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time, nullable: true}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    InspectionRuleSteps:
      type: array
      nullable: true
      description: Null in every reply about a sensitive rule.
      items:
        type: object
        required: [op, args]
        properties:
          op: {type: string}
          args: {description: An object or a list.}
          loop: {description: 'A list, or an object that is the one item.'}
          multiple: {type: string, enum: [any, all, first, last]}
    Patch:
      type: array
      items:
        type: object
        required: [op, path]
        properties:
          op: {type: string, enum: [add, replace, remove]}
          path: {type: string}
          value: {nullable: true}
    Lookup:
      type: object
      required: [node, config]
      properties:
        node: {$ref: '#/components/schemas/Node'}
        config:
          type: object
          required: [heartbeat_timeout, agent_token, agent_token_required]
          properties:
            heartbeat_timeout: {type: integer}
            agent_token: {type: string, description: 'Given once for each run, and ****** after that.'}
            agent_token_required: {type: boolean}
