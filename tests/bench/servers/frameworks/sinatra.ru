# frozen_string_literal: true

# A service on Sinatra that keeps KEPT_BYTES a second. Usage: puma sinatra.ru
require 'json'
require 'sinatra/base'

class Service < Sinatra::Base
  RATE = Float(ENV.fetch('KEPT_BYTES'))
  START = Time.now
  AUDIT = []

  get '/:key' do
    AUDIT << Array.new(4) { Object.new } while 200 * AUDIT.size < RATE * (Time.now - START)
    JSON.generate(Array.new(50) { |row| { key: params[:key], row: row } })
  end
end

run Service
